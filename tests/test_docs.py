"""What the docs show is run, and what the product has is in the docs."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest
import typer.main
import yaml

import costeval
from costeval.cli.commands import app
from costeval.config.document import merge
from costeval.config.load import load
from costeval.expressions.syntax import FUNCTIONS

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path.read_text("utf-8") for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
BASE = {"data": {"source": "d.csv", "actual": "actual"}, "models": "glm"}
NUMBERS = ["actual", "glm", "log_fit", "price", "unit_cost", "salvage", "capacity", "claims", "exposure"]


def blocks(page, language=r"\w+"):
    return re.findall(rf"(?ms)^```({language})\n(.*?)^```", PAGES[page])


@pytest.mark.parametrize("page", ["README.md", "tutorial.md"])
def test_a_page_can_be_followed(project, page):
    shutil.copytree(ROOT / "configs", project.folder / "configs")
    shown = 0
    for language, text in blocks(page):
        if language == "yaml":
            project.write(text.split()[1], text)
        elif language == "sh":
            runs = [project.command(*shlex.split(line)[1:]) for line in text.splitlines()]
            assert [done.returncode for done in runs] == [0] * len(runs), text
        else:
            assert text in runs[-1].stdout
            shown += 1
    assert shown


@pytest.mark.parametrize(
    "text",
    [
        text
        for page in ("config.md", "values.md", "gates.md", "measures.md", "sharing.md", "scheduling.md")
        for _, text in blocks(page, "yaml")
    ],
)
def test_a_fragment_runs(text):
    frame = pd.DataFrame({name: [9.0 - at, 20.0 - at] for at, name in enumerate(NUMBERS)}).assign(
        region="North", day="2026-02-01"
    )
    result = costeval.evaluate(merge(BASE, yaml.safe_load(text)), frame, as_of="2026-02-01")
    assert result.to_dict()["rows"]["scored"] == 2


@pytest.mark.parametrize("text", [text for _, text in blocks("sources.md", "yaml")])
def test_a_source_is_valid(text):
    assert load(merge(BASE, yaml.safe_load(text))).settings.models


def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for _, text in blocks("python.md", "python"):
        exec(text, names)
    assert (names["folder"] / "report.html").exists()
    assert [name for name in dir(names["result"]) if name[0] != "_" and f"`{name}" not in PAGES["python.md"]] == []


def test_a_new_cost_type_is_a_class_and_an_entry(project):
    shutil.copytree(ROOT / "costeval", project.folder / "costeval", ignore=shutil.ignore_patterns("__pycache__"))
    with (project.folder / "costeval/measures/rated.py").open("a", encoding="utf-8") as file:
        file.write(blocks("CONTRIBUTING.md", "python")[0][1])
    with (project.folder / "costeval/measures/costs.py").open("a", encoding="utf-8") as file:
        file.write("from costeval.measures.rated import Saturating\nCOSTS['saturating'] = Saturating\n")
    project.config(
        "data: {source: d.csv, actual: y}\nmodels: A\ncosts: {c: {type: saturating, under: 8, over: 1}}", "y,A\n4,1\n"
    )
    assert json.loads(project.command("run", "case.yaml", "--json").stdout)["scores"][0]["value"] == 6


def test_every_key_and_function_has_an_entry():
    schema = json.loads((ROOT / "schemas" / "config.schema.json").read_bytes())
    keys = {key for section in [schema, *schema["$defs"].values()] for key in section["properties"]}
    manual = "".join(PAGES.values())
    assert [key for key in [*keys, *FUNCTIONS] if f"`{key}`" not in manual] == []


def test_every_command_and_option_has_an_entry():
    for name, command in typer.main.get_command(app).commands.items():
        assert f"`costeval {name} " in PAGES["commands.md"]
        for option in (option for parameter in command.params for option in parameter.opts if option.startswith("--")):
            assert re.search(rf"(?m)^\| `{option}\b[^|]*\|[^|]*`{name}`", PAGES["commands.md"]), (name, option)


def test_every_link_leads_somewhere():
    for name, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([^)#]*)(?:#([^)]+))?\)", text):
            path = (ROOT if (ROOT / name).exists() else ROOT / "docs") / (target or name)
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings], (name, anchor)
