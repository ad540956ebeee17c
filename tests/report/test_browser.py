"""The pages in Chromium: offline, accessible, true to results.json, and with nothing cut off or overlapping."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

import costeval

CONFIGS = Path(__file__).parents[2] / "configs"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
NAMES = ["需要予測モデル" * 6, "نموذج التنبؤ", "<b>$x^2$</b>", "W" * 90, "Модель"]
LAYOUT_FAULTS = """(scrolls) => {
  const faults = [], page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push("the page is too wide");
  for (const box of scrolls ? [] : document.querySelectorAll(".scroll"))
    if (box.firstElementChild.offsetWidth > box.clientWidth + 1) faults.push("too wide: " + box.ariaLabel);
  for (const chart of document.querySelectorAll("svg.chart")) {
    const frame = chart.getBoundingClientRect();
    const labels = [...chart.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([words, a], index) => {
      if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1)
        faults.push("cut off: " + words);
      for (const [other, b] of labels.slice(0, index))
        if (a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom)
          faults.push(`overlap: ${words} and ${other}`);
    });
  }
  return faults;
}"""


def strained(names, size, **config):
    random = np.random.default_rng(2)
    actual = random.gamma(2, size, 600)
    frame = pd.DataFrame({name: actual * random.lognormal(0, 0.2, 600) for name in names})
    frame = frame.assign(y=actual, g=np.arange(600) // 3, t=pd.date_range("2026-01-01", periods=600, freq="7min"))
    base = {"data": {"actual": "y"}, "models": names, "baseline": names[-1], "segments": "g", "time": "t"}
    return costeval.evaluate(base | config, frame)


CASES = {
    **{name: lambda name=name: costeval.evaluate(CONFIGS / f"{name}.yaml") for name in ("demand", "hospital")},
    "long names, large figures": lambda: strained(NAMES, 1e12, name="long"),
    "many models, small figures": lambda: strained([f"m{n}" for n in range(60)], 1e-6, name="many"),
}


@pytest.fixture(scope="module")
def browser(unavailable):
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def visit(browser, path):
    page, noise = browser.new_page(), []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(error))
    page.on("request", lambda request: request.url == path.as_uri() or noise.append(request.url))
    page.goto(path.as_uri())
    assert noise == []
    violations = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")] == []
    for width, media in ((1200, "screen"), (360, "screen"), (688, "print")):  # 688 is A4 less its margins
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.evaluate(LAYOUT_FAULTS, width == 360) == [], (width, media)
    return page


@pytest.mark.parametrize("case", CASES)
def test_report(browser, tmp_path, case):
    folder = CASES[case]().write(tmp_path)
    page, results = visit(browser, folder / "report.html"), json.loads((folder / "results.json").read_bytes())
    shown = dict(page.eval_on_selector_all("span[data-figure]", "all => all.map(e => [e.dataset.figure, e.innerText])"))
    for index, score in enumerate(results["scores"]):
        assert float(shown[f"scores/{index}/value"].replace(",", "")) == pytest.approx(score["value"], rel=5e-4, abs=0)
    for path, text in shown.items():
        figure = results
        for step in path.split("/"):
            figure = figure[int(step) if step.isdigit() else step]
        assert float(text.replace(",", "")) == pytest.approx(figure, rel=5e-3, abs=0), path
    marks = page.eval_on_selector_all(
        ".model", "all => all.map(e => [e.innerText.slice(0, 20), e.querySelector('path').outerHTML])"
    )
    assert len({tuple(mark) for mark in marks}) == len({name for name, _ in marks})


def test_index_and_history(browser, tmp_path):
    for size in (10, 12, 11):
        strained(NAMES, size, name="a & b #1", outputs=[]).write(tmp_path)
    index = visit(browser, tmp_path / "index.html")
    index.get_by_role("link", name="a & b #1").click()
    assert index.locator("tbody tr").count() == 3
    assert visit(browser, tmp_path / "a & b #1" / "index.html").locator("polyline").count() == 4
