"""Rules as data: what every learner ends in, and everything that is done with it."""

from roughcut.rules.model.combiners import Combiner, First, Sum, Vote
from roughcut.rules.model.condition import Condition
from roughcut.rules.model.decision import Decision
from roughcut.rules.model.limits import Limits
from roughcut.rules.model.rule import Premise, Rule
from roughcut.rules.model.slope import Slope
from roughcut.rules.ruleset import RuleSet

__all__ = ["Combiner", "Condition", "Decision", "First", "Limits", "Premise", "Rule", "RuleSet", "Slope", "Sum", "Vote"]
