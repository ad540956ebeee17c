"""What a column's name suggests that it is for. Each pattern is held against the single words of a name."""

import re
from collections.abc import Iterable

ACTUAL = (
    "actuals?|observed|observations?|obs|real|reali[sz]ed|true|truth|outturn|outcome|measured|metered"
    "|r[ée]el|r[ée]alis[ée]|observ[ée]|ist|observado|werkelijk"
)
OFTEN_THE_ACTUAL = (
    "y|target|label|response",
    "frequency|freq|paid|incurred|loss|losses|sales|sold|demand|load|output|defaults?|defaulted|churn|churned",
    r"(num)?claims?",
)
"""From the likeliest to the least likely."""
PREDICTED = (
    r"pred\w*|forecasts?|fcs?t?|yhat|hat|expected|fit|fitted|estimated?|model\d*|glm|gbm|xgb\w*|lgbm?|naive"
    r"|pr[ée]vu|pr[ée]visi\w+|prognos\w*|pron[oó]stico"
)
PERHAPS_PREDICTED = r"rate|pd|prob\w*|score|last|lag\d*|prev\w*|persistence|baseline|benchmark|flat|null"
BASELINE = "baseline|benchmark|naive|champion|incumbent"
WEIGHT = "weights?|w|wt"
EXPOSURE = "expo(sures?)?|earned"
MODEL = "model|method|team|forecaster|algorithm"
ID = "id|key|row|no|nr|number|index|code"
HORIZON = "horizon|h|lead|step"
PERIOD = "ds|t|time|period|day|week|month|quarter|year|hour"
TARGET_TIME = "ds|target|end|delivery|valid"
ORIGIN = "cutoff|origin|reference|forecast|issued?|made|vintage"
LEVEL = "quantiles?|percentile|level|tau|q|alpha"
INSURANCE = r"polic(y|ies)|(num)?claims?\w*|premiums?|insured"


def words_of(name: str) -> list[str]:
    """Return the words of `claim_count`, `ClaimCount` or `Claim count`, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def called(pattern: str, names: Iterable[str]) -> list[str]:
    """Return the names that have such a word in them, and first those that are nothing else."""
    found = [name for name in names if any(re.fullmatch(pattern, word) for word in words_of(name))]
    return sorted(found, key=lambda name: len(words_of(name)) > 1)


def called_just(pattern: str, names: Iterable[str]) -> list[str]:
    """Return the names that are such a word and nothing else."""
    return [name for name in called(pattern, names) if len(words_of(name)) == 1]


def called_predictions(names: Iterable[str]) -> list[str]:
    return called(f"{PREDICTED}|{PERHAPS_PREDICTED}", names)
