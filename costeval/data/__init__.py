"""The way from the config's sources to validated parts. `flow.py` calls the steps in order.

The folders that fit, score, analyse and store may use the types in `model/` and the names below, and nothing else.
"""

from costeval.data.check.lookalikes import lookalikes_among
from costeval.data.check.predictions import tolerance_of
from costeval.data.check.rules import overflowing, rules_described, unscorable
from costeval.data.combine.buckets import Buckets, bucket_count
from costeval.data.parse.cells import MISSING, Formats
from costeval.data.parse.evidence import OrderEvidence, guess_kind
from costeval.data.parse.labels import to_join_keys
from costeval.data.planning.builder import PlanBuilder
from costeval.data.planning.inputs import Input
from costeval.data.planning.source_columns import date_name
from costeval.data.read.environment import VARIABLE, Environment
from costeval.data.read.files import File, is_url
from costeval.data.read.finding import find
from costeval.data.read.header import normalised

__all__ = [
    "MISSING",
    "VARIABLE",
    "Buckets",
    "Environment",
    "File",
    "Formats",
    "Input",
    "OrderEvidence",
    "PlanBuilder",
    "bucket_count",
    "date_name",
    "find",
    "guess_kind",
    "is_url",
    "lookalikes_among",
    "normalised",
    "overflowing",
    "rules_described",
    "to_join_keys",
    "tolerance_of",
    "unscorable",
]
