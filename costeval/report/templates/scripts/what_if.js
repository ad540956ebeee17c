// The what-if: were each underprediction to cost k times as much, a model's total would be k × under + over.
(() => {
  const panel = document.querySelector(".what-if");
  if (!panel) return;
  const { sums, divisor, configured, tie, most } = JSON.parse(panel.querySelector("script").textContent);
  const [slider, typed] = panel.querySelectorAll("input");
  const body = panel.querySelector("tbody");
  const models = [...body.rows].map((row, index) => ({ row, under: sums[index][0], over: sums[index][1] }));
  const areTied = (a, b) => Math.abs(a - b) <= tie * Math.max(Math.abs(a), Math.abs(b));

  // As elsewhere on the page, a figure keeps its whole part, and has enough digits to tell the ranks apart.
  function figure(value, digits) {
    const options = { minimumSignificantDigits: digits, maximumSignificantDigits: digits };
    return value.toLocaleString("en", Math.abs(value) >= 10 ** digits ? { maximumFractionDigits: 0 } : options);
  }

  function digitsApart(ranked) {
    const ranks = new Set(ranked.map((model) => model.rank)).size;
    let digits = 4;
    while (digits < 17 && new Set(ranked.map((model) => figure(model.value, digits))).size < ranks) digits += 1;
    return digits;
  }

  function rankAt(ratio) {
    const ranked = models
      .map((model) => ({ ...model, value: ((ratio / configured) * model.under + model.over) / divisor }))
      .sort((a, b) => a.value - b.value);
    ranked.forEach((model, index) => {
      const before = ranked[index - 1];
      model.rank = before && areTied(before.value, model.value) ? before.rank : index + 1;
    });
    return ranked;
  }

  function show(ratio) {
    const ranked = rankAt(ratio);
    const digits = digitsApart(ranked);
    ranked.forEach(({ row, rank, value }, index) => {
      row.cells[0].textContent = rank;
      row.cells[2].textContent = figure(value, digits);
      row.classList.toggle("first", rank === 1);
      row.hidden = index >= most;
    });
    body.append(...ranked.map((model) => model.row));
    slider.ariaValueText = String(ratio);
  }

  function slideTo(power) {
    const ratio = power === 0 ? configured : Number((configured * 10 ** power).toPrecision(2));
    slider.value = power;
    typed.value = Number(ratio.toPrecision(6));
    show(ratio);
  }

  slider.addEventListener("input", () => slideTo(slider.valueAsNumber));
  typed.addEventListener("input", () => {
    if (!typed.validity.valid) return;
    slider.value = Math.log10(Math.max(typed.valueAsNumber / configured, Number.MIN_VALUE));
    show(typed.valueAsNumber);
  });
  // What cannot be a ratio gives way to the last one that was, so that the box and the table never disagree.
  typed.addEventListener("change", () => {
    if (!typed.validity.valid) typed.value = slider.ariaValueText;
  });
  panel.querySelector("button").addEventListener("click", () => slideTo(0));
  slideTo(0);
  panel.hidden = false;
})();
