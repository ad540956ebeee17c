// Sorting a table by a column: rising, then falling, then as it was written.
(() => {
  const NEXT_ORDER = { none: "ascending", ascending: "descending", descending: "none" };
  const alphabet = new Intl.Collator("en", { numeric: true });
  const figureIn = (cell) => parseFloat(cell.textContent.replaceAll(",", ""));

  // A cell without a figure goes last, in either direction.
  function compare(a, b, direction) {
    if (a.classList.contains("text")) return direction * alphabet.compare(a.textContent, b.textContent);
    const [first, second] = [figureIn(a), figureIn(b)];
    return isNaN(first) - isNaN(second) || direction * (first - second) || 0;
  }

  for (const table of document.querySelectorAll("table.sortable")) {
    const headings = [...table.tHead.rows[0].cells];
    const written = [...table.tBodies[0].rows];
    if (written.length < 2) continue;
    headings.forEach((heading, column) => {
      const button = document.createElement("button");
      button.title = "Sort by this column";
      button.append(...heading.childNodes);
      heading.append(button);
      button.addEventListener("click", () => {
        const order = NEXT_ORDER[heading.getAttribute("aria-sort") ?? "none"];
        const rows = [...written];
        for (const other of headings) other.removeAttribute("aria-sort");
        if (order !== "none") {
          heading.setAttribute("aria-sort", order);
          rows.sort((a, b) => compare(a.cells[column], b.cells[column], order === "ascending" ? 1 : -1));
        }
        table.tBodies[0].append(...rows);
      });
    });
  }
})();
