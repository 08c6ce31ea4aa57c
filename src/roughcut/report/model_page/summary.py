"""What a report says first: the model in a few sentences, its main figures, and the facts that a validator asks for."""

from dataclasses import dataclass

from roughcut._core.text import amount, counted, figure, percent
from roughcut.evaluation import Evaluation, RegressionEvaluation, Validated
from roughcut.evaluation.class_order import order_of
from roughcut.evaluation.evaluation_text import coverage_meaning
from roughcut.evaluation.fold_plan import GROUPS_AS_ASKED
from roughcut.evaluation.measures import measure_of, text_of
from roughcut.evaluation.thresholds import saved_choice_lines
from roughcut.report.model_page.subject import Subject
from roughcut.report.model_page.texts import capitalised, in_a_row, plain_name
from roughcut.report.saved_score import interval_text, saved_score
from roughcut.rules import RuleSet
from roughcut.rules.text import listing
from roughcut.table import label_text
from roughcut.table.measured import Counts, Measured, Survival

_MOST_NAMED = 12
_METHODS = {
    "weighted": "Weighted rules, whose effects combine into one prediction.",
    "scorecard": "A scorecard: whole points for bands of single attributes.",
    "rough-set": "Rough-set rules, over cuts that a search chose.",
    "mlem2": "MLEM2, which covers the training rows of each class with rules that then vote.",
    "bit-string": "Bit-string rules, which a genetic search found.",
    "dominance": "Dominance rules, which put limits on an ordered class.",
}


@dataclass(frozen=True)
class Card:
    title: str
    value: str
    remark: str


@dataclass(frozen=True)
class Fact:
    title: str
    sentences: list[str]


def _ended(sentence: str) -> str:
    """A name at its end may bring a full stop of its own."""
    return sentence.removesuffix(".") + "."


def predicted(model: RuleSet) -> str:
    """For the title."""
    if isinstance(model.target, Survival):
        return "the time to an event"
    return model.target.name or ("the target" if isinstance(model.target, Measured) else "the class")


def opening(subject: Subject, attributes: list[str]) -> list[str]:
    """Two paragraphs: what the model is for, and how well it does."""
    model = subject.model
    purpose = f"This model has {counted(len(model), 'rule')} {_purpose(model)}. It was fitted on {_rows(subject)}."
    if attributes:
        purpose += _ended(f" The rules rest most on {in_a_row(attributes[:3], 3)}")
    if result := subject.headline:
        tested = [_score_card("", own) for own in subject.scores[1:]]
        on_test = [f"On the test table it is {own.value} ({own.remark})." for own in tested]
        return [purpose, " ".join([_achievement(model, result), *on_test])]
    if saved := saved_score(model):
        return [
            purpose,
            f"When it was fitted, its {saved.name} was {saved.value} ({saved.interval}). {_meaning(model)}",
        ]
    if result := subject.evaluation or subject.test:
        return [purpose, f"Its {result.measure.name} is not defined, as {result.measure.undefined}."]
    return [purpose, "These rules have not been tested on new rows, so nothing here says how well they predict."]


def _purpose(model: RuleSet) -> str:
    name = model.target.name or "the target"
    if isinstance(model.target, Survival):
        return "for the risk of an event"
    if isinstance(model.target, Measured):
        return f"for the rate of {name}" if isinstance(model.target, Counts) else f"for predicting {name}"
    if model.decision.positive is None:
        return f"for telling {len(model.classes)} classes apart"
    return f"for finding the rows where {name} is {label_text(model.positive)}"


def _rows(subject: Subject) -> str:
    total, n_rows = subject.model.support, subject.n_rows
    if n_rows is None:
        return f"rows that weigh {amount(total)}" if subject.model.weighted_by else counted(total, "row")
    return counted(n_rows, "row") + ("" if amount(n_rows) == amount(total) else f" that weigh {amount(total)}")


def _achievement(model: RuleSet, result: Validated) -> str:
    score, measure = _score_card(result.measure.name, result), result.measure
    rows = "the rows that it was scored on" if result.validation == "as-is" else "held-out rows"
    sentences = [f"On {rows}, its {score.title} is {score.value} ({score.remark}).", _meaning(model)]
    if isinstance(result, RegressionEvaluation) and result.n_wild_left_out:
        wild = counted(result.n_wild_left_out, "wild value")
        sentences.append(f"All scores here leave out {wild} of the target, far beyond the others.")
    if result.score_interval[0] <= measure.chance:
        sentences.append(f"There is no evidence here that the rules do better than {measure.rival}.")
    return " ".join(sentences)


def _meaning(model: RuleSet) -> str:
    if isinstance(model.target, Survival):
        return "That is how often, of two rows, the one with the earlier event gets the higher risk. A coin gets 0.5."
    if isinstance(model.target, Measured):
        return f"That is the share of the variation that it explains, where {measure_of(model.target).rival} gets 0."
    if len(model.classes) > 2 or model.decision.positive is None:
        return "That is how often it ranks a row of a class above a row of any other, on average. A coin gets 0.5."
    return f"That is how often it ranks a row of class {label_text(model.positive)} above another. A coin gets 0.5."


def cards(subject: Subject) -> list[Card]:
    model, result = subject.model, subject.headline
    if result is None:
        return _saved_cards(model)
    name = capitalised(result.measure.name)
    found = [_score_card(f"{name} on the test table" if own is subject.test else name, own) for own in subject.scores]
    if result.later:
        found.append(_score_card(f"{name} on later rows", result.later))
    if isinstance(result, RegressionEvaluation):
        found += _error_cards(result)
    elif isinstance(result, Evaluation):
        found += _class_cards(model, result)
    return found


def _score_card(title: str, result: Validated) -> Card:
    key = result.measure.key
    return Card(title, text_of(key, result.score), interval_text(key, *result.score_interval))


def _saved_cards(model: RuleSet) -> list[Card]:
    if (saved := saved_score(model)) is None:
        return []
    others = (Card(capitalised(heading), value, "when fitted") for heading, value in saved.companions.items())
    return [Card(capitalised(saved.name), saved.value, saved.interval), *others]


def _error_cards(result: RegressionEvaluation) -> list[Card]:
    rival = result.measure.rival
    found = [Card("Root mean squared error", figure(result.rmse), f"{rival} gives {figure(result.baseline_rmse)}")]
    if not isinstance(result.target, Counts):
        found.append(Card("Mean absolute error", figure(result.mae), f"{rival} gives {figure(result.baseline_mae)}"))
    return found


def _class_cards(model: RuleSet, result: Evaluation) -> list[Card]:
    found = [] if result.ranks is None else [Card("Mean absolute error", figure(result.mae), "classes off, on average")]
    if result.positive is None:
        found.append(Card("Sensitivity", percent(result.sensitivity), "of each class is found, on average"))
    else:
        found += [
            Card("Sensitivity", percent(result.sensitivity), f"of class {label_text(result.positive)} is found"),
            Card("Specificity", percent(result.specificity), "of the other rows are cleared"),
        ]
    alone = f"the commonest class alone gives {percent(result.baseline_accuracy)}"
    found.append(Card("Accuracy", percent(result.accuracy), alone))
    if result.coverage is not None:
        found.append(
            Card("Coverage", percent(result.coverage), coverage_meaning(result.coverage, result.matched_in_part))
        )
    return found


def facts(subject: Subject) -> list[Fact]:
    model = subject.model
    found = [
        Fact("Target", [_target(model)]),
        Fact("Training rows", _training(subject)),
        Fact("Attributes", _attributes(subject)),
        Fact("Method", _method(model)),
        Fact("How it was scored", _scoring(subject)),
        Fact("Decision", [] if isinstance(model.target, Measured) else _decision(subject)),
    ]
    return [fact for fact in found if fact.sentences]


def _target(model: RuleSet) -> str:
    target, name = model.target, plain_name(model.target.name or "The target")
    if not isinstance(target, Measured):
        return f"{name}, with {_classes(model)}."
    whole = target.summary(model.tally)
    if isinstance(target, Survival):
        events = counted(whole.total, "event") + _event_mark(target)
        return f"{name}, a time: {events}, and {counted(whole.support - whole.total, 'row')} without one (censored)."
    if isinstance(target, Counts):
        over = f" over {figure(whole.exposure)} of {target.exposure or 'exposure'}" if target.exposed else ""
        return f"{name}, a count: {amount(whole.total)} in all{over}, a rate of {figure(whole.mean)}."
    return f"{name}, a number whose mean is {figure(whole.mean)}."


def _event_mark(target: Survival) -> str:
    column = plain_name(target.event or "the event's column")
    if target.occurred is not None:
        return f" (where {column} is {plain_name(label_text(target.occurred))})"
    return f" (the column {column})" if target.event else ""


def _classes(model: RuleSet) -> str:
    rising = order_of(model)
    order = rising or sorted(range(len(model.classes)), key=lambda at: -model.tally[at])
    shown = [
        f"{label_text(model.classes[at])} ({amount(model.tally[at])}; {percent(model.tally[at] / model.support)})"
        for at in order
    ]
    how = " in order" if rising else ""
    return f"{counted(len(shown), 'class', 'classes')}{how}: {in_a_row(shown, _MOST_NAMED)}"


def _training(subject: Subject) -> list[str]:
    model, source = subject.model, f", from {subject.source}" if subject.source else ""
    sentences = [f"{capitalised(_rows(subject))}{source}."]
    if model.weighted_by:
        kind = "survey weights" if model.weighted_by.kind == "survey" else "counts"
        sentences.append(f"The column {model.weighted_by.name} holds the row weights, as {kind}.")
    if model.weighted_by or (subject.n_rows and amount(subject.n_rows) != amount(model.support)):
        sentences.append("Supports and the sizes of classes are sums of row weights.")
    return sentences


def _attributes(subject: Subject) -> list[str]:
    model = subject.model
    left_out = [f"{name} (as asked)" for name in subject.ignored]
    left_out += [own.name for own in model.schema if own.kind == "ignored" and own.name not in subject.ignored]
    unused = [own.name for own in model.schema if own.kind != "ignored" and not own.used]
    n_used = len(model.schema.used)
    sentences = [f"The rules use {n_used:,} of {counted(n_used + len(unused), 'attribute')}."]
    if unused:
        sentences.append(_ended(f"No rule needs {in_a_row(unused, _MOST_NAMED)}"))
    if left_out:
        sentences.append(_ended(f"Left out before learning: {in_a_row(left_out, _MOST_NAMED)}"))
    return sentences


def _method(model: RuleSet) -> list[str]:
    sentences = [_METHODS.get(model.method, f"{model.method}.")] if model.method else []
    if n_edited := sum(listing.awaits_counts(model, rule) for rule in model):
        sentences.append(f"The model was edited, and {counted(n_edited, 'rule')} of it has not been refitted.")
    return sentences


def _scoring(subject: Subject) -> list[str]:
    result, sentences = subject.evaluation, []
    if result:
        sentences.append(f"{result.design}.")
        if len(result.fold_scores) > 1:
            sentences.append("Each fold was predicted by rules learned without it. The rules here come from all rows.")
        sentences += [*result.reasons, *(result.later.reasons if result.later else ())]
    elif not subject.test and (saved := saved_score(subject.model)):
        sentences.append(f"{saved.design}.")
    if subject.test:
        sentences.append(f"It was {'also ' * bool(result)}scored on a test table. {subject.test.design}.")
        sentences += [reason for reason in subject.test.reasons if reason not in sentences]
    if sentences and subject.model.grouped_by:
        sentences = [own for own in sentences if own != GROUPS_AS_ASKED]
        names = in_a_row(subject.model.grouped_by, _MOST_NAMED)
        sentences.insert(1, f"Rows with the same {names} are one group, and stay together.")
    return sentences


def _decision(subject: Subject) -> list[str]:
    model, result = subject.model, subject.evaluation
    sentences = [listing.how_to_decide(model)]
    if isinstance(result, Evaluation) and result.choice and result.choice.threshold == model.threshold:
        return [*sentences, *result.choice.section().remarks]
    if recorded := saved_choice_lines(model):
        return [*sentences, *recorded]
    if model.threshold is None:
        return sentences
    if model.threshold == model.decision.changed(model.target.classes, "auto").threshold:
        return [*sentences, "One class is rare and would seldom be the likeliest, so the threshold is its base rate."]
    return [*sentences, "No aim, such as a budget or costs, is on record for this threshold."]
