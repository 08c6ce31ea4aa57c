"""The model that a plot or a page is about."""

from typing import Any

from roughcut._core.errors import RoughcutError
from roughcut.rules import RuleSet


def rules_of(model: Any, needed_by: str = "This plot") -> RuleSet:
    """A `RuleSet` itself, or that of a fitted learner."""
    rules = getattr(model, "rules_", model)
    if not isinstance(rules, RuleSet):
        raise RoughcutError(f"{needed_by} needs a RuleSet, or a fitted learner of rules.")
    return rules
