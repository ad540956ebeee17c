"""Each measure's value over some rows, straight from its definition. One that is undefined raises ArithmeticError."""

import math
from fractions import Fraction

from tests.scoring.reference import costs


def grouped(rows, key):
    groups = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def total(rows, figure):
    return sum(row["w"] * figure(row) for row in rows if row["w"])


def weight(rows):
    return sum(row["w"] for row in rows)


def mean(rows, figure):
    return total(rows, figure) / weight(rows)


def value(config, measure, rows, model):
    if measure in config.get("costs", {}):
        paid = total(rows, lambda row: costs.loss(config["costs"][measure], row, row[model]))
        return paid if config.get("summary") == "total" else paid / weight(rows)
    sign = -1 if config.get("error") == "predicted - actual" and measure == "bias" else 1
    if config.get("average") != "series" and measure not in ("mase", "rmsse"):
        return sign * metric(measure, rows, model)
    groups = [own for own in grouped(rows, lambda row: row["series"]).values() if weight(own)]
    shares = [weight(own) / len(own) for own in groups]
    figures = [metric(measure, own, model) for own in groups]
    return sign * sum(share * figure for share, figure in zip(shares, figures, strict=True)) / sum(shares)


def metric(written, rows, model):
    name, _, parameter = written.rstrip("%)").partition("(")
    parameter = Fraction(parameter or 0)

    def miss(row):
        return abs(row["y"] - row[model])

    def actual(row):
        return row["y"]

    def pinball(row):
        quantiles = row["quantiles"][model]
        gaps = {level: row["y"] - quantile for level, quantile in quantiles.items()}
        return sum(max(level * gap, (level - 1) * gap) for level, gap in gaps.items()) / len(gaps)

    def is_covered(row):
        low, high = (row["quantiles"][model][(1 + side * parameter / 100) / 2] for side in (-1, 1))
        return low <= row["y"] <= high

    def mse():
        return mean(rows, lambda row: miss(row) ** 2)

    return {
        "mae": lambda: mean(rows, miss),
        "mse": mse,
        "rmse": lambda: math.sqrt(mse()),
        "rmsle": lambda: math.sqrt(mean(rows, lambda row: math.log((row["y"] + 1) / (row[model] + 1)) ** 2)),
        "bias": lambda: mean(rows, lambda row: row["y"] - row[model]),
        "mape": lambda: mean(rows, lambda row: 100 * miss(row) / abs(row["y"])),
        "smape": lambda: mean(rows, lambda row: miss(row) and 200 * miss(row) / (abs(row["y"]) + abs(row[model]))),
        "wape": lambda: 100 * total(rows, miss) / total(rows, lambda row: abs(row["y"])),
        "mase": lambda: mean(rows, miss) / rows[0]["scales"][1],
        "rmsse": lambda: math.sqrt(mse() / rows[0]["scales"][2]),
        "pinball": lambda: mean(rows, pinball),
        "wis": lambda: 2 * mean(rows, pinball),
        "coverage": lambda: 100 * mean(rows, is_covered),
        "tweedie_deviance": lambda: mean(rows, lambda row: _deviance(parameter, row["y"], row[model])),
        "log_loss": lambda: mean(rows, lambda row: -_log(row[model] if row["y"] else 1 - row[model])),
        "r2": lambda: 1 - mse() / (mean(rows, lambda row: row["y"] ** 2) - mean(rows, actual) ** 2),
        "mdae": lambda: _median(rows, miss),
        "mdape": lambda: _median(rows, lambda row: 100 * miss(row) / abs(row["y"])),
        "within": lambda: 100 * mean(rows, lambda row: miss(row) <= parameter / 100 * abs(row["y"])),
        "actual_to_expected": lambda: total(rows, actual) / total(rows, lambda row: row[model]),
        "auc": lambda: _auc(rows, model),
        "gini": lambda: _gini(rows, model),
    }[name]()


def _log(number):
    if number <= 0:
        raise ArithmeticError("no logarithm")
    return math.log(number)


def _deviance(power, actual, predicted):
    if power == 0:
        return (actual - predicted) ** 2
    if predicted <= 0 or actual < 0:
        raise ArithmeticError("outside the domain")
    if power == 1:
        return 2 * ((actual * _log(actual / predicted) if actual else 0) - actual + predicted)
    if power == 2:
        return 2 * (_log(predicted / actual) + actual / predicted - 1)
    y, mu, p = float(actual), float(predicted), float(power)
    return 2 * (y ** (2 - p) / (1 - p) / (2 - p) - y * mu ** (1 - p) / (1 - p) + mu ** (2 - p) / (2 - p))


def _median(rows, figure):
    ordered = sorted((figure(row), row["w"]) for row in rows if row["w"])
    so_far = 0
    for place, (own, own_weight) in enumerate(ordered):
        so_far += own_weight
        if 2 * so_far == weight(rows):
            return (own + ordered[place + 1][0]) / 2
        if 2 * so_far > weight(rows):
            return own
    raise ArithmeticError("no weight")


def _auc(rows, model):
    events, others = ([row for row in rows if row["y"] == kind] for kind in (1, 0))
    wins = sum(
        event["w"] * other["w"] * (Fraction(1, 2) if event[model] == other[model] else event[model] > other[model])
        for event in events
        for other in others
    )
    return wins / (weight(events) * weight(others))


def _gini(rows, model):
    if (whole := total(rows, lambda row: row["y"])) <= 0:
        raise ArithmeticError("nothing to share out")
    area = height = 0
    for _, tied in sorted(grouped(rows, lambda row: row[model]).items()):
        rise = total(tied, lambda row: row["y"]) / whole
        area += weight(tied) / weight(rows) * (height + rise / 2)
        height += rise
    return 1 - 2 * area
