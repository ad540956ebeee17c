"""An error cut down to its cause and its line numbers, for the index, for notifications and for `privacy`."""

import re

from costeval.cli.failures import Unexpected
from costeval.config.load import Config
from costeval.errors import ConfigError, CostevalError, listing
from costeval.redaction import redact

_WITHHELD = "…"
_UNIT = r"(?:line|row|record)s?"
_EXAMPLE_PLACE = re.compile(rf"(?m)^  (?:[^\s,][^,\n]*, )??({_UNIT} \d+)(?=\s|$)")
_NEXT_SENTENCE = re.compile(r"\. [A-Z].*")
_PIECE = re.compile(
    rf"""
      (?P<harmless>
          \b(?:{_UNIT}|columns?|format|status|port)\ \d[\d,]*(?:\ (?:and|to)\ \d[\d,]*)?    # a place
        | \b(?:\d[\d,]*\ of\ )?\d[\d,]*\ (?:{_UNIT}|(?:model|level|field|file|byte|group|key|column)s?|MB)\b  # a count
        | \b\d[\d,]*\ (?:are\ left\ out|lack\ something)\b                                    # a count of rows
        | \b(?:[Cc]olumn|[Cc]olumn\ name|model|sheet|[Ss]egment)\ "[^"]*"                     # a name
      )
    | (?P<quoted>"[^"]*"|(?<!\w)'[^']*'(?!\w))
    | (?P<figure>(?<![^\s(=\[])[-+]?\d(?:[\w.,:/+-]*\w)?)
    """,
    re.VERBOSE,
)


def summary_of(error: CostevalError, config: Config | None) -> str:
    """Return an error's cause and the lines that it names, on one line, without any row's key or values.

    Errors show rows below their first line. What the first line itself quotes is kept only if the config has it too.
    """
    if isinstance(error, Unexpected):
        return f"{error.kind}."
    message = redact(str(error))
    cause = message.partition("\n")[0]
    if config and not isinstance(error, ConfigError):
        label, colon, problem = cause.partition(": ")
        if not colon or '"' in label:
            label, colon, problem = "", "", cause
        # Hints follow the first sentence, and may list the cells of a row that was taken for the header.
        problem = _NEXT_SENTENCE.sub(".", _without_values(problem, config.resolved()))
        cause = label + colon + problem
    places = [place for place in dict.fromkeys(_EXAMPLE_PLACE.findall(message)) if not re.search(rf"{place}\b", cause)]
    return f"{cause.removesuffix(':').removesuffix('.')}, at {listing(places)}." if places else cause


def _without_values(problem: str, config_text: str) -> str:
    def replace(piece: re.Match[str]) -> str:
        text = piece[0].strip("\"'")
        is_known = piece["harmless"] or text in ("0", "1", "-1")  # these three are the bounds of the measures
        if is_known or re.search(rf"(?<![\w.]){re.escape(text)}(?![\w.])", config_text):
            return piece[0]
        return f'"{_WITHHELD}"' if piece["quoted"] else _WITHHELD

    return _PIECE.sub(replace, problem)
