"""What is read off an order: medians, concordance, the Lorenz curve, and the edges of bands of equal weight."""

from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np

from costeval.arrays import Array, Integers, Mask
from costeval.expressions import calendar
from costeval.expressions.calendar import DAY
from costeval.measures.statistics import Concordance
from costeval.scoring.accumulators.groups import summed_by
from costeval.scoring.bands import Edges, Lorenz, Statistic
from costeval.scoring.orders.search import Reader, Spans, Totals

MEDIAN_TOLERANCE = 1e-3
CONCORDANCE_TOLERANCE = 1e-4
_HALVES = 0.5 - 1e-11, 0.5 + 1e-11
"""If exactly half of the weight lies below a value, but for rounding, these shares fall on either side of it."""
_LORENZ_POINTS = 101
_SPANS_IN_A_BAND = 50
_FEWEST_DIGITS = 4


class MedianReader(Reader):
    """The weighted median of numbers that are not negative. Between two values, it is their mean."""

    def start(self, spans: Spans, totals: Totals) -> None:
        super().start(spans, totals)
        self._middles = np.full((len(_HALVES), len(totals.weight)), np.nan)
        self._bound = 0.0

    def _holds(self, spans: Spans, share: float) -> Mask:
        wanted = share * self.totals.weight[spans.level]
        return (spans.weight_before <= wanted) & (wanted < spans.weight_before + spans.weight)

    def too_coarse(self, spans: Spans) -> Mask:
        is_wide = spans.high - spans.low > MEDIAN_TOLERANCE * spans.low
        return is_wide & np.logical_or(*(self._holds(spans, share) for share in _HALVES))

    def take(self, spans: Spans) -> None:
        for middles, share in zip(self._middles, _HALVES, strict=True):
            middle = spans[self._holds(spans, share)]
            reach = (middle.high - middle.low) / 2
            middles[middle.level] = middle.low + reach
            self._bound = float(np.max(reach / middle.low, where=middle.is_coarse, initial=self._bound))

    def statistic(self) -> Statistic:
        return Statistic(self._middles[0] / 2 + self._middles[1] / 2, self._bound)


class ConcordanceReader(Reader):
    """How far the higher predictions go with the higher actuals. Rows in one span count as tied."""

    uses_actuals = True

    def __init__(self, metric: Concordance) -> None:
        self.metric = metric

    def start(self, spans: Spans, totals: Totals) -> None:
        super().start(spans, totals)
        scale = self.metric.scale(totals.weight, totals.actual)
        has_cancelled = totals.actual <= 1e-14 * totals.negative  # the actuals add up to zero, but for rounding
        self._scale = np.where((scale > 0) & ~has_cancelled, scale, np.nan)
        self._sum, self._doubt = np.zeros((2, len(scale)))
        self._is_rough = self._doubts(spans) > CONCORDANCE_TOLERANCE * self._scale

    def _doubts(self, spans: Spans) -> Array:
        """Return the most that the order within these spans could add to each level's sum."""
        doubts = spans.weight * (spans.actual + 2 * spans.negative) * spans.is_coarse
        return summed_by(spans.level, doubts, len(self._scale))

    def too_coarse(self, spans: Spans) -> Mask:
        # Spans that are light can take half of the tolerance between them, and those with small actuals the other half.
        allowed, totals = CONCORDANCE_TOLERANCE * self._scale[spans.level] / 2, self.totals
        is_heavy = spans.weight * (totals.actual + 2 * totals.negative)[spans.level] > allowed
        is_large = (spans.actual + 2 * spans.negative) * totals.weight[spans.level] > allowed
        return self._is_rough[spans.level] & is_heavy & is_large

    def take(self, spans: Spans) -> None:
        weight_after = self.totals.weight[spans.level] - spans.weight_before - spans.weight
        self._sum += summed_by(spans.level, spans.actual * (spans.weight_before - weight_after), len(self._sum))
        self._doubt += self._doubts(spans)

    def statistic(self) -> Statistic:
        bound = np.nan_to_num(self._doubt / self._scale).max()
        return Statistic(self.metric.without_order + self._sum / self._scale, float(bound))


class _Collector(Reader):
    """Keeps all the spans of one level, none of which holds more than a small share of the weight."""

    def __init__(self, largest_share: float) -> None:
        self._largest_share = largest_share
        self._pieces: list[Spans] = []

    def too_coarse(self, spans: Spans) -> Mask:
        return spans.weight > self._largest_share * self.totals.weight[0]

    def take(self, spans: Spans) -> None:
        self._pieces.append(spans)


class LorenzReader(_Collector):
    uses_actuals = True

    def __init__(self) -> None:
        super().__init__(1 / _LORENZ_POINTS)

    def curve(self) -> Lorenz:
        """Return the curve at every hundredth of the weight. Rows that tie lie on a straight line."""
        spans, shares = Spans.joined(self._pieces), np.arange(_LORENZ_POINTS) / (_LORENZ_POINTS - 1)
        if not len(spans):  # no row has weight, which the tally will refuse
            return Lorenz(shares, shares)
        weight, actual = (np.r_[0, np.cumsum(line)] for line in (spans.weight, spans.actual))
        return Lorenz(shares, np.interp(shares, weight / weight[-1], actual / actual[-1]))


class EdgeReader(_Collector):
    """The edges of bands of about equal weight. Equal values stay together, so there may be fewer bands than asked."""

    def __init__(self, bands: int, is_date: bool = False, is_coarse: bool = False) -> None:
        """Coarse edges have two digits, or start a month, so that none gives a row's own value away."""
        super().__init__(1 / (_SPANS_IN_A_BAND * bands))
        self._bands, self._is_date, self._is_coarse = bands, is_date, is_coarse

    def edges(self) -> Edges:
        spans = Spans.joined(self._pieces)
        low = spans.low
        cuts = equal_weight_cuts(spans.weight, self._bands, allowed=np.isfinite(low))
        if self._is_coarse:
            coarse = (
                calendar.start_of("month", low[cuts]).tolist()
                if self._is_date
                else [float(f"{x:.2g}") for x in low[cuts]]
            )
            return _between_rows(sorted(set(coarse)), spans)
        round_down = _start_of_day if self._is_date else rounded_down
        return tuple(round_down(float(low[cut]), above=float(low[cut - 1])) for cut in cuts)


def _between_rows(edges: list[float], spans: Spans) -> Edges:
    """Return the edges without those that rounding has left with no rows on one side."""
    kept, start = [], -np.inf
    for edge in edges:
        if ((spans.low >= start) & (spans.high < edge)).any() and (spans.low >= edge).any():
            kept.append(start := edge)
    return tuple(kept)


def equal_weight_cuts(weights: Array, bands: int, allowed: Mask | None = None) -> Integers:
    """Return the items that start the second band and each later one: those nearest to equal shares of the weight."""
    starts = np.arange(1, len(weights)) if allowed is None else np.flatnonzero(allowed[1:]) + 1
    if not len(starts):
        return starts
    below, wanted = np.cumsum(weights)[starts - 1] / weights.sum(), np.arange(1, bands) / bands
    later = np.searchsorted(below, wanted).clip(max=len(starts) - 1)
    earlier = (later - 1).clip(min=0)
    # The margin settles a draw in the same way, whatever the rounding in the sums.
    is_nearer = np.abs(below[later] - wanted) < np.abs(wanted - below[earlier]) - 1e-9
    return np.unique(starts[np.where(is_nearer, later, earlier)])


def rounded_down(value: float, above: float) -> float:
    """Return the value rounded down to a few digits, or to as many as keep it above the other."""
    for digits in range(_FEWEST_DIGITS, 17):
        if (rounded := float(Context(digits, ROUND_FLOOR).plus(Decimal(repr(value))))) > above:
            return rounded
    return value


def _start_of_day(moment: float, above: float) -> float:
    midnight = moment // DAY * DAY
    return midnight if midnight > above else float(np.ceil(moment))
