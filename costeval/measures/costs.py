"""The registry of cost types. A new type is added to the list here."""

from costeval.measures.cost import Cost
from costeval.measures.custom import Custom
from costeval.measures.decision import Decision
from costeval.measures.rated import Fixed, Linear, Power, Threshold
from costeval.measures.tiered import Tiered

__all__ = ["COSTS", "Custom", "Decision", "Fixed", "Linear", "Power", "Threshold", "Tiered"]

COSTS: dict[str, type[Cost]] = {
    kind.model_fields["type"].default: kind for kind in (Linear, Power, Threshold, Fixed, Tiered, Custom, Decision)
}
