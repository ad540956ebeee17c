// Reading a line chart's figures, with the pointer or with the arrow keys.
for (const data of document.querySelectorAll(".view > script")) {
  const view = data.parentElement;
  const chart = view.querySelector(".chart");
  const figure = view.closest("figure");
  const legend = figure.querySelector(".legend").children;
  const allStops = JSON.parse(data.textContent).map(([x, heading, readings]) => ({ x, heading, readings }));
  const box = Object.assign(document.createElement("div"), { className: "readout", role: "status" });
  const isShown = ([line]) => !legend[line].hasAttribute("data-off");
  const stops = () => allStops.filter((stop) => stop.readings.some(isShown));
  const element = (tag, ...children) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };
  let current;

  const read = (stop) => {
    current = stop;
    view.classList.toggle("is-read", stop !== undefined);
    if (!stop) return;
    const rows = stop.readings
      .filter(isShown)
      .map(([line, words]) => element("div", legend[line].firstElementChild.cloneNode(true), element("span", words)));
    box.replaceChildren(element("b", stop.heading), ...rows);
    const isOnTheLeft = stop.x < chart.viewBox.baseVal.width / 2;
    box.style.left = isOnTheLeft ? "" : "0";
    box.style.right = isOnTheLeft ? "0" : "";
    chart.querySelector(".cursor").setAttribute("transform", `translate(${stop.x})`);
  };

  const readNearest = (event) => {
    const frame = chart.getBoundingClientRect();
    const x = ((event.clientX - frame.left) / frame.width) * chart.viewBox.baseVal.width;
    read(stops().sort((a, b) => Math.abs(a.x - x) - Math.abs(b.x - x))[0]);
  };

  chart.addEventListener("pointermove", readNearest);
  chart.addEventListener("pointerdown", readNearest);
  chart.addEventListener("pointerleave", () => document.activeElement === view || read(undefined));
  view.addEventListener("focus", () => read(current ?? stops()[0]));
  view.addEventListener("blur", () => read(undefined));
  view.addEventListener("keydown", (event) => {
    const shown = stops();
    const at = shown.indexOf(current);
    const last = shown.length - 1;
    const moves = { ArrowLeft: Math.max(at - 1, 0), ArrowRight: Math.min(at + 1, last), Home: 0, End: last, Escape: -1 };
    if (!(event.key in moves)) return;
    event.preventDefault();
    read(shown[moves[event.key]]);
  });
  view.append(box);
  view.tabIndex = 0;
  view.role = "group";
  view.ariaLabel = `${figure.querySelector("h3").textContent}. The arrow keys read its figures.`;
}
