"""The table of rules."""

from dataclasses import dataclass

from roughcut._core.statistics import wilson_interval
from roughcut._core.text import amount, percent
from roughcut.report.model_page.subject import Subject
from roughcut.report.model_page.texts import capitalised
from roughcut.rules import Rule, RuleSet, Sum
from roughcut.rules.text import listing
from roughcut.rules.text.row_figures import figures_of_rows, rates, share_text
from roughcut.rules.text.wording import Wording, wording_of
from roughcut.table.measured import Measured


@dataclass(frozen=True)
class Cell:
    """A figure, the `value` by which it sorts, and the `share` of its bar that is filled."""

    text: str
    value: float = 0.0
    share: float = 0.0
    hint: str = ""


_NOT_COUNTED = Cell(listing.NOT_COUNTED)


@dataclass(frozen=True)
class Row:
    """`raises` says whether the rule speaks for the outcome that is watched, which sets its colour."""

    rule: Rule
    premise: list[str]
    conclusion: str
    certainty: str
    raises: bool
    weight: Cell
    support: Cell
    outcome: Cell
    recurrence: Cell | None


@dataclass(frozen=True)
class RuleTable:
    """`outcome_heading` stands over what each rule's rows are like, and `outcome_meaning` explains that."""

    rows: list[Row]
    weight_heading: str
    outcome_heading: str
    outcome_meaning: str


def rule_table(subject: Subject) -> RuleTable:
    model, wording = subject.model, wording_of(subject.model)
    rules, premises = model.rules, listing.premises(model, subject.words)
    weights, largest = wording.weights(rules), wording.largest_weight(rules)
    most = max((rule.support for rule in rules), default=0) or 1
    outcomes = _mean_cells(model) if isinstance(model.target, Measured) else _rate_cells(model)
    rows = []
    for at, rule in enumerate(rules):
        is_counted = not listing.awaits_counts(model, rule)
        row = Row(
            rule=rule,
            premise=premises[at],
            conclusion=wording.full_conclusion(rule),
            certainty=wording.certainty(rule) if is_counted else "",
            raises=_raises(rule, model, wording.rated),
            weight=Cell(weights[at], _shown_weight(rule, model, wording), wording.reach(rule) / largest),
            support=Cell(amount(rule.support), rule.support, rule.support / most) if is_counted else _NOT_COUNTED,
            outcome=outcomes[at] if is_counted else _NOT_COUNTED,
            recurrence=_recurrence_cell(subject, at),
        )
        rows.append(row)
    is_symbol = wording.heading.partition("(")[0] == "p"
    return RuleTable(rows, wording.heading if is_symbol else capitalised(wording.heading), *_outcome_words(model))


def _raises(rule: Rule, model: RuleSet, rated: int | None) -> bool:
    if isinstance(model.target, Measured):
        return rule.weight > 0
    return (rule.summary.about == rated and not rule.speaks_against) or rule.class_counts.limit == "at least"


def _shown_weight(rule: Rule, model: RuleSet, wording: Wording) -> float:
    """A number that sorts as the column of weights does. Ratios and percentages rise with a sum's weights."""
    return rule.weight if isinstance(model.combiner, Sum) else wording.reach(rule)


def _recurrence_cell(subject: Subject, at: int) -> Cell | None:
    counts, result = subject.recurrence, subject.evaluation
    if not counts or result is None:
        return None
    if at >= len(counts):
        return _NOT_COUNTED
    n_folds = len(result.fold_rules)
    return Cell(f"{counts[at]}/{n_folds}", counts[at], counts[at] / n_folds)


def _rate_cells(model: RuleSet) -> list[Cell]:
    found = rates(model, model.rules)
    return [
        Cell(
            text=share_text(own) + ("" if found.one_class else f" ({share_text(overall)})"),
            value=own,
            share=own,
            hint="95% interval {} to {}".format(*map(percent, wilson_interval(own, rule.support))),
        )
        for rule, own, overall in zip(model, found.own, found.overall, strict=True)
    ]


def _mean_cells(model: RuleSet) -> list[Cell]:
    found = figures_of_rows(model, model.rules)[-1]
    largest = max((abs(own) for own in found.values if own == own), default=0) or 1
    return [
        Cell(text, own, abs(own) / largest) if own == own else Cell(text)
        for own, text in zip(found.values, found.texts, strict=True)
    ]


def _outcome_words(model: RuleSet) -> tuple[str, str]:
    first = model.rules[:1]
    if isinstance(model.target, Measured):
        found = figures_of_rows(model, first)[-1]
        meaning = f"The next column has their {found.heading} as found, without allowing for the other rules"
        return capitalised(found.heading), f"{meaning}. All training rows give {found.overall}."
    shares = rates(model, first)
    if not shares.one_class:
        meaning = f"The rate is the share of those that have {shares.heading}, with that of all rows in brackets."
        return f"Rate of {shares.heading}", meaning
    overall = "".join(map(share_text, shares.overall))
    meaning = f"The rate is the share of {shares.heading} among those. Among all training rows it is {overall}."
    return f"Rate of {shares.heading}", meaning
