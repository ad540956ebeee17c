"""The verdict's sentence about what would cost less."""

from collections.abc import Iterator

from costeval.analysis.lookup import info_of
from costeval.analysis.results import Results
from costeval.figures import figure, percent


def improvement_sentences(results: Results) -> Iterator[str]:
    """Yield the sentence about the change that is recommended, if there is one."""
    search = results.get("improvement_search")
    if search is None or search["chosen"] is None:
        return
    chosen, info = results["improvements"][search["chosen"]], info_of(results)
    amount = f"{figure(chosen['saving'], 3)} {'points' if info['unit'] == '%' else info['unit']}".rstrip()
    if info["kind"] == "cost" and info["per"]:
        amount += f" per {info['per']}"
    if chosen["share"] is not None:
        amount += f" ({percent(chosen['share'])})"
    further = "a further " if len(results["models"]) > 1 else ""
    effect = f"saved {further}{amount}" if info["kind"] == "cost" else f"lowered {info['label']} by {further}{amount}"
    yield f"{chosen['words']} would have {effect}, tested on {search['tested_on']} that the change was not fitted to."
