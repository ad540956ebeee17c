"""What one row costs under each rule, in exact fractions."""

from fractions import Fraction


def amount(text, row):
    """Return a rate or an edge: the column r, a percentage of the actual's size, or a number."""
    if text == "r":
        return row["r"]
    return Fraction(text[:-1]) / 100 * abs(row["y"]) if "%" in text else Fraction(text)


def implied_level(cost, row):
    """Return under / (under + over)."""
    under, over = amount(cost["under"], row), amount(cost["over"], row)
    return under / (under + over)


def is_flagged(cost, row, predicted):
    return predicted >= (amount(cost["cutoff"], row) if "cutoff" in cost else 1 - implied_level(cost, row))


def loss(cost, row, predicted):
    if cost["type"] == "decision":
        return decision_loss(cost, row, is_flagged(cost, row, predicted))
    return capped(cost, row, _loss_of_miss(cost, row, predicted))


def decision_loss(cost, row, flagged):
    if flagged == (row["y"] == 1):
        return Fraction(0)
    return capped(cost, row, amount(cost["over" if flagged else "under"], row))


def capped(cost, row, found):
    return min(found, amount(cost["cap"], row)) if "cap" in cost else found


def _loss_of_miss(cost, row, predicted):
    if row["y"] == predicted:
        return Fraction(0)
    side, miss = "under" if row["y"] > predicted else "over", abs(row["y"] - predicted)
    per, threshold = Fraction(cost.get("per", 1)), cost.get("threshold", "0")
    threshold = amount(threshold[side] if isinstance(threshold, dict) else threshold, row)
    if cost["type"] == "tiered":
        return _tiered(cost[side], cost["mode"], row, miss, per)
    if cost["type"] in ("threshold", "fixed"):
        return amount(cost[side], row) if miss > threshold else Fraction(0)
    return amount(cost[side], row) * (max(miss - threshold, 0) / per) ** int(cost.get("exponent", 1))


def _tiered(tiers, mode, row, miss, per):
    found, tops = Fraction(0), [Fraction(tier["above"]) for tier in tiers[1:]] + [miss]
    for tier, top in zip(tiers, tops, strict=False):
        above, rate, charge = (amount(tier[key], row) for key in ("above", "rate", "charge"))
        if miss > above and mode == "whole":
            found = rate * miss / per + charge
        elif miss > above:
            found += rate * (min(miss, top) - above) / per + charge
    return found
