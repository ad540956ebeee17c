"""The pages as browsers show and print them: accessible, true to results.json, and with nothing cut off."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from statistics import median

import pytest
from axe_playwright_python.sync_playwright import Axe

import costeval
from tests.report.samples import HOSTILE, LINEAR, evaluation, frame_of

CONFIGS = Path(__file__).parents[2] / "configs"
A4_WITHIN_MARGINS = 688
SIXTY = [f"m{number}" for number in range(60)]
FEW_LEVELS = {"column": "g", "bands": 5}
LAYOUT_FAULTS = """(mayScroll) => {
  const faults = [], page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push("the page is too wide");
  for (const box of mayScroll ? [] : document.querySelectorAll(".scroll"))
    if (box.scrollWidth > box.clientWidth + 1) faults.push("too wide: " + box.ariaLabel);
  for (const chart of document.querySelectorAll("figure")) {
    const frame = chart.getBoundingClientRect();
    const shown = [...chart.querySelectorAll("text")].filter(text => !text.closest("[hidden], figure[data-off]"));
    const labels = shown.map(text => [text.textContent, text.getBoundingClientRect()]);
    labels.forEach(([words, a], index) => {
      if (a.left < frame.left - 2 || a.right > frame.right + 2) faults.push("cut off: " + words);
      for (const [other, b] of labels.slice(0, index))
        if (a.left < b.right && b.left < a.right && a.top + 3 < b.bottom && b.top + 3 < a.bottom)
          faults.push(`overlap: ${words} and ${other}`);
    });
  }
  return faults;
}"""
CASES = {
    "power": lambda: costeval.evaluate(CONFIGS / "power.yaml"),
    "insurance": lambda: costeval.evaluate(CONFIGS / "insurance.yaml"),
    "hostile names, large figures": lambda: evaluation(
        HOSTILE,
        frame=frame_of(HOSTILE, 1e12).assign(g=HOSTILE * 120),
        title=HOSTILE[-1] + HOSTILE[2],
        costs={HOSTILE[2]: LINEAR},
        metrics=[],
    ),
    "many models, small figures": lambda: evaluation(SIXTY, 1e-6, metrics="mae", segments=FEW_LEVELS),
    "six long names": lambda: evaluation(
        [f"GradientBoosted{n}" for n in range(6)], 1e4, costs={"Cost": LINEAR}, segments=FEW_LEVELS
    ),
}


@pytest.fixture(scope="module")
def folder_of(tmp_path_factory):
    folders = {}

    def folder(case):
        if case not in folders:
            folders[case] = CASES[case]().write(tmp_path_factory.mktemp("out"))
        return folders[case]

    return folder


def serious_findings(tab):
    tab.run(f"() => {{ {Axe().axe_script}\n}}")
    found = tab.run("() => axe.run({resultTypes: ['violations']}).then(results => results.violations)")
    return [(each["id"], each["nodes"][0]["html"]) for each in found if each["impact"] in ("serious", "critical")]


def assert_fits_screens(tab):
    for width in (1280, 390):
        tab.resize(width)
        assert tab.run(LAYOUT_FAULTS, True) == [], width


@pytest.mark.parametrize("case", CASES)
def test_the_report_fits_screens_and_paper_and_shows_the_results(chromium, folder_of, case):
    folder = folder_of(case)
    chromium.open(folder / "report.html")
    assert_fits_screens(chromium)
    chromium.resize(A4_WITHIN_MARGINS)
    chromium.page.emulate_media(media="print")
    faults = chromium.run(LAYOUT_FAULTS, False)
    chromium.page.emulate_media(media="null")
    assert (faults, chromium.noise) == ([], [])

    results = json.loads((folder / "results.json").read_bytes())
    shown = dict(
        chromium.run(
            "() => [...document.querySelectorAll('span[data-figure]')].map(e => [e.dataset.figure, e.textContent])"
        )
    )
    assert {f"scores/{index}/value" for index in range(len(results["scores"]))} <= shown.keys()
    for path, text in shown.items():
        figure = results
        for step in path.split("/", 3):
            figure = figure[int(step) if isinstance(figure, list) else step]
        assert (None if text == "n/a" else float(text.replace(",", ""))) == pytest.approx(figure, rel=5e-3, abs=0), path


def test_hostile_names_stay_text_and_the_page_is_accessible(tab, folder_of):
    tab.open(folder_of("hostile names, large figures") / "report.html")
    assert set(tab.texts("[aria-label='The ranking'] tbody .model")) == set(HOSTILE)
    tab.focus("#origin .view:not([hidden])")
    assert HOSTILE[2] in tab.texts(".readout .model")
    assert tab.run("() => document.querySelectorAll('img, bdi *, script:not([type])').length") == 1
    assert serious_findings(tab) == []
    assert_fits_screens(tab)


def test_the_dark_theme_is_dark_and_legible(chromium, folder_of):
    chromium.open(folder_of("power") / "report.html")
    background = "() => getComputedStyle(document.body).backgroundColor"
    try:
        chromium.page.emulate_media(color_scheme="dark")
        assert max(map(int, re.findall(r"\d+", chromium.run(background)))) < 40
        assert serious_findings(chromium) == []
        chromium.page.emulate_media(media="print")
        assert chromium.run(background) == "rgb(255, 255, 255)"
    finally:
        chromium.page.emulate_media(color_scheme="light", media="null")


@pytest.fixture
def pdf_text(unavailable):
    if not shutil.which("pdftotext"):
        unavailable("no pdftotext on PATH")

    def text(pdf, *options):
        return subprocess.run(
            ["pdftotext", *options, "-", "-"], input=pdf, capture_output=True, check=True
        ).stdout.decode()

    return text


def test_each_printed_page_names_the_run_and_shows_the_configured_rates(tab, folder_of, pdf_text):
    folder = folder_of("power")
    tab.open(folder / "report.html")
    tab.click("#ratio", 0.95)
    what_if = tab.texts(".what-if tbody td:nth-child(3)")[0]
    pages = [" ".join(page.split()) for page in pdf_text(tab.pdf()).split("\f")[:-1]]
    assert len(pages) > 3
    for page in pages:
        assert "Wind farm imbalance" in page and folder.name in page
    assert not any("What-if" in page or what_if in page.split() for page in pages)
    assert any("allow_negative: true" in page for page in pages)
    assert "Signature and date" in pages[-1] and "To verify" in pages[-1]


def test_print_does_not_shrink_for_long_names(tab, folder_of, pdf_text):
    tab.open(folder_of("six long names") / "report.html")
    boxes = re.findall(r'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">[\d,.]+<', pdf_text(tab.pdf(), "-bbox"))
    assert median(float(bottom) - float(top) for top, bottom in boxes) > 7


def test_the_index_and_history_show_the_status_and_lead_to_each_run(tab, tmp_path):
    gates = [{"check": "score", "model": HOSTILE[0], "at_most": 0}]
    runs = [evaluation(HOSTILE, size, name="a & b #1", segments=[], gates=gates).write(tmp_path) for size in (10, 12)]
    in_view = (
        "() => [...document.querySelectorAll('.pill.bad')].map(e => e.getBoundingClientRect().right <= innerWidth)"
    )
    for page in (tmp_path / "index.html", runs[0].parent / "index.html"):
        for width in (1280, 390):
            tab.open(page, width)
            assert set(tab.run(in_view)) == {True}
        assert serious_findings(tab) == []
        assert_fits_screens(tab)
        assert tab.noise == []
    tab.open(runs[1] / "report.html")
    targets = [tmp_path / "index.html", runs[0].parent / "index.html", runs[0] / "report.html"]
    links = tab.run("() => [...document.querySelectorAll('nav.runs a')].map(link => decodeURIComponent(link.pathname))")
    assert links == list(map(str, targets))
