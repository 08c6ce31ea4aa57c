"""How each way of combining rules is put into words. This is the one place where the text asks which it is."""

from collections.abc import Sequence
from dataclasses import replace

from roughcut._core.text import counted
from roughcut.rules.grammar import OTHERWISE, name_text, outcome_text, value_text
from roughcut.rules.model.combiners import First, Sum
from roughcut.rules.model.figures import by_class, with_equal_decimals
from roughcut.rules.model.limits import Limits
from roughcut.rules.model.links import Identity, Log, Points, ratio_of
from roughcut.rules.model.model import Model
from roughcut.rules.model.points import adverse_class
from roughcut.rules.model.rule import Rule, conclusion_of
from roughcut.table import label_text
from roughcut.table.measured import Quantity, Survival
from roughcut.table.target import weight_of

# The lower end of the 95% interval that a rule without exceptions reaches at 35 rows.
_SURE_ENOUGH = 0.9
# A measured target may be in any units, and its weights are rounded to suit them.
_ALL_DECIMALS = 12


class Wording:
    """The words for votes, which the other ways change in part."""

    # What stands for rule 0 in an explanation, and what a page says before the rules.
    no_rule = "(no rule applies)"
    introduction = ""
    # The heading of the share of a rule's rows that it is right about.
    agreeing = "its class"
    # What is said of a search that found no rules, and of a model with slopes.
    nothing_found = "Nothing was found that tells the classes apart"
    of_slopes = "A rule with 'for each' adds its weight for each step, and half of it for half a step."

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
        return max(map(self.reach, rules), default=0) or 1.0

    def reach(self, rule: Rule) -> float:
        """The most that the rule gives, which its bar shows."""
        return abs(rule.weight)

    def effect(self, amount: float) -> str:
        return f"vote {amount:g}"

    def base(self, amount: float) -> str:
        return f"base {self.effect(amount)}"

    def outcome(self, index: int) -> str:
        return outcome_text(self.model.target.name, self.model.target.classes.labels[index])

    def conclusion(self, rule: Rule) -> str:
        """The THEN part."""
        return conclusion_of(rule, lambda label: outcome_text(self.model.target.name, label))

    def sentence(self, rule: Rule, premise: list[str], conclusion: str) -> list[str]:
        """The whole rule, in pieces between which a line may break."""
        return [f"IF {premise[0]}", *premise[1:], f"THEN {conclusion}"]

    @property
    def rated(self) -> int | None:
        """The one class whose rate every rule shows. Among several unordered classes, none need be the one."""
        return self.model.decision.positive

    def certainty(self, rule: Rule) -> str:
        """A remark for a rule that no training row contradicts. On few rows that proves little, and it says so."""
        if not rule.certain:
            return ""
        return "certain" if rule.interval[0] >= _SURE_ENOUGH else f"certain, but on only {counted(rule.support, 'row')}"

    def full_conclusion(self, rule: Rule) -> str:
        """With all that the column of weights leaves out."""
        return self.conclusion(rule)

    def more_columns(self) -> dict[str, list[float]]:
        """For the frame of rules."""
        return {}


class _SumWording(Wording):
    no_rule = "(base)"
    introduction = "Several rules can match one case. Each pushes the prediction one way, and its weight says how hard."

    @property
    def heading(self) -> str:
        return "weight"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return with_equal_decimals([rule.weight for rule in rules], "+")

    def effect(self, amount: float) -> str:
        return f"{amount:+g}"

    @property
    def rated(self) -> int | None:
        outputs = list(self.model.combiner.starting_points(len(self.model.target.classes.labels)))
        if len(outputs) == 1 and (super().rated is None or self.model.target.classes.opposite(outputs[0]) is not None):
            return outputs[0]
        return super().rated

    def reach(self, rule: Rule) -> float:
        return abs(rule.weight) * (1 if rule.slope is None else rule.slope.steps)

    def full_conclusion(self, rule: Rule) -> str:
        weights = self.model.combiner.weights_by_class(rule)
        if len(weights) == 1:
            return self.conclusion(rule)
        labels = self.model.target.classes.labels
        others = (f"{value_text(labels[at])}: {weights[at]:+g}" for at in weights if at != rule.summary.about)
        return f"{self.conclusion(rule)} (and {', '.join(others)})"

    def certainty(self, rule: Rule) -> str:
        return ""  # It only pushes, so it settles nothing by itself.

    def more_columns(self) -> dict[str, list[float]]:
        rules, labels = self.model.rules, self.model.target.classes.labels
        if all(len(self.model.combiner.weights_by_class(rule)) == 1 for rule in rules):
            return {}
        return {f"weight_{label_text(label)}": [rule.scores[at] for rule in rules] for at, label in enumerate(labels)}


class _PointsWording(_SumWording):
    introduction = "Several rules can match one case. Each adds its points, and the total gives the risk."
    of_slopes = "A rule with 'for each' adds its points for each step, and half of them for half a step."

    @property
    def heading(self) -> str:
        return "points"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return [self.effect(rule.weight) for rule in rules]

    def effect(self, amount: float) -> str:
        return f"{amount:+.12g}"

    def base(self, amount: float) -> str:
        return f"base {amount:.12g}"

    def conclusion(self, rule: Rule) -> str:
        """About the class whose risk the card gives, even where the points speak against it."""
        adverse = adverse_class(self.model)
        is_turned = rule.pushes != adverse
        return super().conclusion(replace(rule, pushes=adverse, scores=(-rule.weight,)) if is_turned else rule)

    @property
    def rated(self) -> int | None:
        return adverse_class(self.model)


class _AmountWording(_SumWording):
    """For a sum that is the predicted number."""

    introduction = "Several rules can match one case. Each adds an amount to the prediction, or takes one off."
    nothing_found = "Nothing was found that predicts better than the mean"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return with_equal_decimals([rule.weight for rule in rules], "+", _ALL_DECIMALS)

    def effect(self, amount: float) -> str:
        return f"{amount:+.12g}"

    def more_columns(self) -> dict[str, list[float]]:
        return {}

    @property
    def rated(self) -> int | None:
        return None


class _RatioWording(_AmountWording):
    """For a sum of logarithms, which prints as the ratios that multiply a rate or a risk."""

    introduction = "Several rules can match one case. Each multiplies its rate or risk: a ratio above 1 raises it."
    nothing_found = "Nothing was found that tells higher rates or risks from lower ones"
    of_slopes = "A rule with 'for each' applies for each step: raise its ratio to the number of steps, such as 2.5."

    @property
    def heading(self) -> str:
        return "hazard ratio" if isinstance(self.model.target, Survival) else "rate ratio"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return with_equal_decimals([ratio_of(rule.weight) for rule in rules], most=_ALL_DECIMALS)

    def effect(self, amount: float) -> str:
        return f"times {ratio_of(amount):g}"

    def base(self, amount: float) -> str:
        return f"base {ratio_of(amount):.12g}"

    def more_columns(self) -> dict[str, list[float]]:
        return {"ratio": [ratio_of(rule.weight) for rule in self.model.rules]}


class _PercentageWording(_RatioWording):
    introduction = "Several rules can match one case. Each raises or lowers the prediction by a percentage."
    nothing_found = _AmountWording.nothing_found
    of_slopes = "A rule with 'for each' compounds: +10% is +21% for two steps, and +4.9% for half a step."

    @property
    def heading(self) -> str:
        return "change"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return [
            f"{text}%" for text in with_equal_decimals([_percentage(rule.weight) for rule in rules], "+", _ALL_DECIMALS)
        ]

    def effect(self, amount: float) -> str:
        return f"{_percentage(amount):+g}%"


def _percentage(weight: float) -> float:
    return round(100 * (ratio_of(weight) - 1), 9)


class _FirstWording(Wording):
    """Where one class's probability says all, each rule shows that one. Otherwise it shows its own decision's."""

    @property
    def _shown(self) -> int | None:
        positive = self.model.decision.positive
        return None if positive is None or self.model.target.classes.opposite(positive) is None else positive

    @property
    def heading(self) -> str:
        return "p" if self._shown is None else f"p({value_text(self.model.target.classes.labels[self._shown])})"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return with_equal_decimals([rule.weight if self._shown is None else rule.scores[self._shown] for rule in rules])

    def largest_weight(self, rules: Sequence[Rule]) -> float:
        return 1.0

    def reach(self, rule: Rule) -> float:
        return rule.weight if self._shown is None else rule.scores[self._shown]

    def sentence(self, rule: Rule, premise: list[str], conclusion: str) -> list[str]:
        return super().sentence(rule, premise, conclusion) if rule.conditions else [f"{OTHERWISE} {conclusion}"]

    def effect(self, amount: float) -> str:
        return f"probability {amount:g}"

    def full_conclusion(self, rule: Rule) -> str:
        if self._shown is not None:
            return self.conclusion(rule)
        return f"{self.conclusion(rule)} ({by_class(self.model.target.classes, rule.scores)})"

    def more_columns(self) -> dict[str, list[float]]:
        return {
            f"probability_{label_text(label)}": [rule.scores[index] for rule in self.model.rules]
            for index, label in enumerate(self.model.target.classes.labels)
        }


class _LimitsWording(Wording):
    """These rules have no weights. Each shows its epsilon: the share that it covers of the rows that it rules out."""

    introduction = "Several rules can match one case. Each puts a lower or an upper limit on its class."
    agreeing = "its classes"

    @property
    def heading(self) -> str:
        return "epsilon"

    def weights(self, rules: Sequence[Rule]) -> list[str]:
        return [f"{self.reach(rule):.3f}" for rule in rules]

    def reach(self, rule: Rule) -> float:
        outside = [at for at in range(len(self.model.tally)) if at not in rule.class_counts.concluded]
        return weight_of(outside, rule.summary.tally) / (weight_of(outside, self.model.tally) or 1)

    def effect(self, amount: float) -> str:
        return "a limit"

    def conclusion(self, rule: Rule) -> str:
        return f"{name_text(self.model.target.name or 'class')} is {super().conclusion(rule)}"

    @property
    def rated(self) -> int | None:
        return None

    def more_columns(self) -> dict[str, list[float]]:
        return {"epsilon": list(map(self.reach, self.model.rules))}


def wording_of(model: Model) -> Wording:
    match model.combiner:
        case Sum(link=Identity()):
            return _AmountWording(model)
        case Sum(link=Log()):
            return _PercentageWording(model) if isinstance(model.target, Quantity) else _RatioWording(model)
        case Sum(link=Points()):
            return _PointsWording(model)
        case Sum():
            return _SumWording(model)
        case First():
            return _FirstWording(model)
        case Limits():
            return _LimitsWording(model)
        case _:
            return Wording(model)
