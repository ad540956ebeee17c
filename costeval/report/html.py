"""The Jinja2 environment for every page. Whatever a template prints is escaped."""

import base64
import hashlib
import re
from functools import cache
from importlib import resources
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from costeval import figures
from costeval.errors import listing, printable
from costeval.report.charts.bars import bar_views
from costeval.report.charts.lines import line_views
from costeval.report.charts.surfaces import surface_view

_SCRIPTS = ("choose.js", "sort.js", "readout.js", "what_if.js")


class Script(NamedTuple):
    code: Markup
    digest: str
    """What the Content-Security-Policy knows it by. No other script may run."""


@cache
def script() -> Script:
    """Return the one inline script, which makes a page explorable. A page is whole without it."""
    folder = resources.files("costeval.report") / "templates" / "scripts"
    code = "\n" + "\n".join((folder / name).read_text("utf-8") for name in _SCRIPTS)
    return Script(Markup(code), "sha256-" + base64.b64encode(hashlib.sha256(code.encode()).digest()).decode())


def _coded(words: str) -> Markup:
    """Return a sentence as HTML, in which what stood between backticks is code. Code keeps those round a name in it."""
    pieces = re.split(r"""`((?:[^`]|(?<=[ ("'\[])`[^`]+`)+)`""", printable(words))
    return Markup().join(
        Markup("<code>{}</code>").format(piece) if at % 2 else piece for at, piece in enumerate(pieces)
    )


def _css_text(text: str) -> Markup:
    """Return a text as a string of CSS, with every character escaped but letters and digits."""
    return Markup('"{}"').format(re.sub(r"[^0-9A-Za-z]", lambda found: f"\\{ord(found[0]):x} ", text))


def _ordinal(rank: int) -> str:
    ending = "th" if rank % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank}{ending}"


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("costeval.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    made.globals |= {"script": script, "line_views": line_views, "bar_views": bar_views, "surface_view": surface_view}
    made.tests["starting"] = str.startswith
    made.filters |= {
        "figure": figures.figure,
        "brief": figures.brief,
        "percent": figures.percent,
        "counted": figures.count,
        "whole": "{:,}".format,
        "ordinal": _ordinal,
        "listing": listing,
        "css_text": _css_text,
        "coded": _coded,
        "printable": printable,
        "capital": lambda words: words[:1].upper() + words[1:],
        "moment": lambda stamp: f"{stamp[:10]} {stamp[11:16]} UTC",
    }
    return made
