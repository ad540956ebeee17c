// The choice of models. Whatever belongs to one model has its number in `data-model`, and `data-off` hides it.
(() => {
  const chooser = document.querySelector(".chooser");
  if (!chooser) return;
  const boxes = [...chooser.querySelectorAll("input")];
  const owned = [...document.querySelectorAll("[data-model]")];
  const offAtFirst = new Set(owned.filter((element) => element.hasAttribute("data-off")));
  const shownIn = (view) => view.querySelectorAll("[data-model]:not([data-off])").length;

  // A chart's views run from close to wide. A close one lacks the models that would not fit its axes.
  function refresh() {
    for (const figure of document.querySelectorAll("figure")) {
      const views = [...figure.querySelectorAll(".view")];
      const closest = views.find((view) => shownIn(view) === shownIn(views.at(-1)));
      for (const view of views) view.hidden = view !== closest;
    }
    chooser.querySelector("output").value = boxes.filter((box) => box.checked).length;
  }

  function choose(box, isChosen) {
    box.checked = isChosen;
    for (const element of owned) if (element.dataset.model === box.value) element.toggleAttribute("data-off", !isChosen);
  }

  function reset() {
    for (const box of boxes) box.checked = box.defaultChecked;
    for (const element of owned) element.toggleAttribute("data-off", offAtFirst.has(element));
  }

  chooser.addEventListener("change", ({ target }) => {
    choose(target, target.checked);
    refresh();
  });
  for (const button of chooser.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      if (button.value === "reset") reset();
      else for (const box of boxes) choose(box, button.value === "all");
      refresh();
    });
  }
  chooser.hidden = false;
  document.body.classList.add("can-choose");
})();
