"""The chart of what the changes that were tried would have saved."""

from costeval.analysis.lookup import info_of
from costeval.analysis.results import Results
from costeval.errors import printable
from costeval.report.charts.axes import labelled_scale
from costeval.report.charts.descriptions import Guide, Line, LineChart, Point, Scale
from costeval.report.styles import INK, MUTED


def accumulated_saving(results: Results) -> LineChart | None:
    """Return the saving over time of the change that the verdict names, and of the best if that is another."""
    search, options = results.get("improvement_search"), results.get("improvements", [])
    if not search or search["chosen"] is None or len(search["times"]) < 2:
        return None
    styles = {0: MUTED, search["chosen"]: INK}
    lines = []
    for index, style in styles.items():
        totals = zip(search["times"], options[index]["accumulated"], strict=True)
        points = [Point(at, total, f"Up to {time}") for at, (time, total) in enumerate(totals)]
        lines.append(Line(f"Option {index + 1}", points, style))
    days = [time.partition(" ")[0] for time in search["times"]]
    info = info_of(results)
    unit = info["unit"] if info["kind"] == "cost" else "weight × loss"
    caption = f"The saving against {printable(search['against'], 60)} is added up over time. "
    caption += "A steady climb shows that it does not come from one lucky spell."
    return LineChart(
        title="The saving over time",
        caption=caption + (" It is that of the sampled rows alone." if search["sampled"] else ""),
        x=labelled_scale("Time", days if len(set(days)) == len(days) else search["times"]),
        y=Scale(f"Total saved ({unit})" if unit else "Total saved", includes=[0]),
        lines=lines,
        guides=[Guide("level")],
    )
