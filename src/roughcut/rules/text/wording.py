"""How each way of combining rules is put into words. This is the one place where the text asks which it is."""

from collections.abc import Sequence

from roughcut.rules.grammar import AGAINST, outcome_text, value_text
from roughcut.rules.model.combiners import First, Sum
from roughcut.rules.model.figures import by_class, with_equal_decimals
from roughcut.rules.model.model import Model
from roughcut.rules.model.rule import Rule
from roughcut.table import label_text


class Wording:
    """The words for votes, which the other ways change in part."""

    # What stands for rule 0 in an explanation, and what a page says before the rules and between THEN and a class.
    no_rule = "(no rule applies)"
    introduction = ""
    verb = ""

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def heading(self) -> str:
        """That of the column of weights."""
        return "vote"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return with_equal_decimals([rule.weight for rule in rules])

    def largest_weight(self, rules: Sequence[Rule]) -> float:
        """What a full bar stands for."""
        return max((abs(rule.weight) for rule in rules), default=0) or 1.0

    def effect(self, amount: float) -> str:
        return f"vote {amount:g}"

    def outcome(self, index: int) -> str:
        return outcome_text(self.model.target.name, self.model.target.labels[index])

    def conclusion(self, rule: Rule) -> str:
        """The THEN part."""
        return AGAINST * rule.speaks_against + self.outcome(rule.summary.about)

    def full_conclusion(self, rule: Rule) -> str:
        """With all that the column of weights leaves out."""
        return self.conclusion(rule)

    def more_columns(self) -> dict[str, list[float]]:
        """For the frame of rules."""
        return {}


class _SumWording(Wording):
    no_rule = "(base)"
    introduction = "Several rules can match one case. Each pushes the prediction one way, and its weight says how hard."
    verb = "leans to"

    @property
    def heading(self) -> str:
        return "weight"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return with_equal_decimals([rule.weight for rule in rules], "+")

    def effect(self, amount: float) -> str:
        return f"{amount:+g}"


class _FirstWording(Wording):
    """Where one class's probability says all, each rule shows that one. Otherwise it shows its own decision's."""

    @property
    def _shown(self) -> int | None:
        positive = self.model.decision.positive
        return None if positive is None or self.model.target.opposite(positive) is None else positive

    @property
    def heading(self) -> str:
        return "p" if self._shown is None else f"p({value_text(self.model.target.labels[self._shown])})"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return with_equal_decimals([rule.weight if self._shown is None else rule.scores[self._shown] for rule in rules])

    def largest_weight(self, rules: Sequence[Rule]) -> float:
        return 1.0

    def effect(self, amount: float) -> str:
        return f"probability {amount:g}"

    def full_conclusion(self, rule: Rule) -> str:
        if self._shown is not None:
            return self.conclusion(rule)
        return f"{self.conclusion(rule)} ({by_class(self.model.target, rule.scores)})"

    def more_columns(self) -> dict[str, list[float]]:
        return {
            f"probability_{label_text(label)}": [rule.scores[index] for rule in self.model.rules]
            for index, label in enumerate(self.model.target.labels)
        }


def wording_of(model: Model) -> Wording:
    match model.combiner:
        case Sum():
            return _SumWording(model)
        case First():
            return _FirstWording(model)
        case _:
            return Wording(model)
