"""Rules as data: what every learner ends in, and everything that is done with it."""

from roughcut.rules.condition import Condition
from roughcut.rules.rule import Rule, Step
from roughcut.rules.ruleset import RuleSet

__all__ = ["Condition", "Rule", "RuleSet", "Step"]
