"""Finding the columns that `unpivot` stacks, and refusing a range that holds other columns than it seems to."""

import re
from collections.abc import Callable, Sequence

from costeval.config.sources import Unpivot
from costeval.data.parse.dates import MONTHS
from costeval.data.read import header
from costeval.errors import DataError, listing, printable

_LIST_THEM = "List the columns one by one in `unpivot`"


def stacked_positions(label: str, names: list[str], unpivot: Unpivot, find: Callable[[str], int]) -> tuple[int, ...]:
    """Return the positions of the columns to stack, in order. `find` gives a name's position, or raises."""
    stack: list[int] = []
    for entry in unpivot.columns:
        if ".." not in entry or header.position(names, entry, label) is not None:
            stack.append(find(entry.strip()))
            continue
        first, last = (find(end.strip()) for end in entry.split("..", 1))
        step = 1 if first <= last else -1
        positions = range(first, last + step, step)
        if problem := _fault_in_range([names[at] for at in positions], names, is_numbered=bool(unpivot.index)):
            raise DataError(f"{label}: the range {printable(entry)} {printable(problem)}.\n{_LIST_THEM}.")
        stack += positions
    if not stack or len(set(stack)) < len(stack):
        raise DataError(
            f"{label}: `unpivot` must name each of its columns once, not {listing(unpivot.columns) or 'none'}."
        )
    return tuple(stack)


def _stem(name: str) -> str:
    """Return a name with `#` for each number and month in it."""
    return re.sub(
        r"\d+|[^\W\d_]+", lambda word: "#" if word[0].isdigit() or word[0] in MONTHS else word[0], name.lower()
    )


def _number(name: str) -> int:
    return int(re.sub(r"\D", "", name))


def _fault_in_range(taken: list[str], names: list[str], is_numbered: bool) -> str | None:
    """Return what is wrong with a range whose ends are one stem with numbers, such as `act1..act12`."""
    stem = _stem(taken[0])
    if "#" not in stem or _stem(taken[-1]) != stem:
        return None
    strangers = [name for name in taken if _stem(name) != stem]
    is_months = all(re.fullmatch(r"[^\W\d]{3,}\.?[-/ ]?\d\d(\d\d)?", name) for name in taken)
    if strangers and not (is_months and _are_months_in_turn(taken)):
        return f"also takes in {listing(strangers, 5)}"
    if strangers or stem.count("#") > 1 or not all(re.search(r"\d", name) for name in taken):
        return None
    numbers = [_number(name) for name in taken]
    low, high = sorted((numbers[0], numbers[-1]))
    kin = [name for name in names if _stem(name) == stem and re.search(r"\d", name) and name not in taken]
    if left_out := [name for name in kin if low < _number(name) < high]:
        return f"leaves out {listing(left_out, 5)}, since the file has its columns in another order"
    if is_numbered and numbers not in (sorted(numbers), sorted(numbers, reverse=True)) and len(set(numbers)) > 1:
        return f"has its columns out of order, so `index` would misnumber them: {listing(taken, 12)}"
    return None


def _are_months_in_turn(names: list[str]) -> bool:
    """Return whether names such as `Okt-24` are months in some language: none stands twice within twelve."""
    words = [re.sub(r"\d", "", name.lower()) for name in names]
    return len(set(words[:12])) == len(words[:12]) > 2 and words[12:] == words[:-12]


def refuse_other_ranges(labels: Sequence[str], headings: Sequence[list[str]], is_numbered: bool) -> None:
    """Refuse a glob whose files do not all stack the same columns, in one order if they are numbered."""

    def compared(names: list[str]) -> list[str]:
        folded = [header.normalised(name) for name in names]
        return folded if is_numbered else sorted(folded)

    for label, own in zip(labels, headings, strict=True):
        if compared(own) != compared(headings[0]):
            raise DataError(
                f"{label}: the range in `unpivot` holds other columns than in {labels[0]}, or in another order\n"
                f"  here    {printable(listing(own, 14))}\n  there   {printable(listing(headings[0], 14))}\n"
                f"{_LIST_THEM}, or give the files the same columns."
            )
