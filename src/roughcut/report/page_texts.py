"""What a model's page says first: a summary in words, and the main figures."""

from dataclasses import dataclass

from roughcut._core.text import amount, counted, figure, percent, printable
from roughcut.evaluation import Evaluation, RegressionEvaluation, Validated
from roughcut.evaluation.measures import text_of
from roughcut.rules import RuleSet
from roughcut.rules.text.wording import wording_of
from roughcut.table.measured import Counts, Measured, Survival


@dataclass(frozen=True)
class Card:
    title: str
    value: str
    remark: str


def summary(model: RuleSet, result: Validated | None, attributes: list[str]) -> list[str]:
    opening = f"From {counted(model.support, 'row')}, roughcut learned {counted(len(model), 'rule')} {_purpose(model)}."
    if attributes:
        *firsts, last = map(printable, attributes[:3])
        opening += f" They rest most on {', '.join(firsts)}{' and ' * bool(firsts)}{last}."
    if result is None:
        return [opening, "These rules have not been tested on new rows, so nothing here says how well they predict."]
    if isinstance(result, RegressionEvaluation) and result.tame is not result:
        n_wild, result = len(result.y) - len(result.tame.y), result.tame
        opening += f" The next paragraph and the plots leave out {counted(n_wild, 'wild value')} of the target."
    (low, high), chance = result.score_interval, result.measure.chance
    sentences = [
        _achievement(result),
        f"Allowing for chance, the true figure probably lies between {low:.0%} and {high:.0%}.",
    ]
    if low <= chance:
        sentences.append(f"That includes {chance:.0%}: there is no evidence here that the rules predict anything.")
    return [opening, " ".join(sentences)]


def cards(model: RuleSet, result: Validated) -> list[Card]:
    name = result.measure.name[0].upper() + result.measure.name[1:]
    found = [_score_card(name, result), *([_score_card(f"{name} on later rows", result.later)] if result.later else [])]
    if isinstance(result, RegressionEvaluation):
        rival = result.measure.rival
        found += [] if result.tame is result else [_score_card(f"{name} without wild values", result.tame)]
        found.append(
            Card("Root mean squared error", figure(result.rmse), f"{rival} gives {figure(result.baseline_rmse)}")
        )
        if not isinstance(result.target, Counts):
            found.append(
                Card("Mean absolute error", figure(result.mae), f"{rival} gives {figure(result.baseline_mae)}")
            )
    elif isinstance(result, Evaluation):
        found += _class_cards(model, result)
    return found


def _score_card(title: str, result: Validated) -> Card:
    score, low, high = (text_of(result.measure.key, own) for own in (result.score, *result.score_interval))
    return Card(title, score, f"95% interval {low} to {high}")


def _class_cards(model: RuleSet, result: Evaluation) -> list[Card]:
    if model.decision.positive is None:
        found = [Card("Found", percent(result.sensitivity), "of each class, on average")]
    else:
        positive = wording_of(model).outcome(model.decision.positive)
        found = [
            Card("Found", percent(result.sensitivity), f"of the cases of {positive}"),
            Card("False alarms", percent(1 - result.specificity), "of the other cases"),
        ]
    if result.ranks is not None:
        found.insert(0, Card("Mean absolute error", figure(result.mae), "classes off, on average"))
    alone = f"the commonest class alone gives {percent(result.baseline_accuracy)}"
    coverage = (
        [] if result.coverage is None else [Card("Coverage", percent(result.coverage), "of the cases meet a rule")]
    )
    return [*found, Card("Accuracy", percent(result.accuracy), alone), *coverage]


def _purpose(model: RuleSet) -> str:
    if isinstance(model.target, Measured):
        whole, name = model.target.summary(model.tally), printable(model.target.name or "the target")
        if isinstance(model.target, Survival):
            return f"for the time until an event, which {amount(whole.total)} of those rows had"
        if isinstance(model.target, Counts):
            return f"for the rate of {name}, which is {figure(whole.mean)} overall"
        return f"for {name}, whose mean is {figure(whole.mean)}"
    if (positive := model.decision.positive) is None:
        return f"for telling {len(model.classes)} classes apart"
    count = model.tally[positive]
    outcome = wording_of(model).outcome(positive)
    return f"for spotting {outcome}, which {amount(count)} of those rows have ({count / model.support:.1%})"


def _achievement(result: Validated) -> str:
    if isinstance(result, RegressionEvaluation):
        return f"Among new cases, the rules explain {result.score:.0%} of the variation, where the mean explains none."
    pair = (
        "one new case that has the outcome and one that does not"
        if isinstance(result, Evaluation)
        else "two new cases of which one has the event first"
    )
    return f"Shown {pair}, the rules rank them correctly {result.score:.0%} of the time, where a coin would manage 50%."
