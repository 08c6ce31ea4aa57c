"""What each rule's training rows are like, beside all rows: the rate of a class, a mean, or events."""

from collections.abc import Sequence
from dataclasses import dataclass

from roughcut._core.text import amount, figure, percent
from roughcut.rules.model.model import Model
from roughcut.rules.model.rule import Rule
from roughcut.rules.text.wording import wording_of
from roughcut.table.measured import Counts, Measured, Outcomes, Survival
from roughcut.table.target import weight_of

# A smaller share is only said to be below this one.
LEAST_SHARE = 0.001


@dataclass(frozen=True)
class Rates:
    """For each rule, the share of a class among its `own` rows and `overall`. It may be `one_class` for all rules."""

    heading: str
    classes: list[tuple[int, ...]]
    own: list[float]
    overall: list[float]
    one_class: bool


@dataclass(frozen=True)
class Figures:
    """A column of a table of rules: its `values`, their `texts`, and the text for all training rows."""

    heading: str
    values: list[float]
    texts: list[str]
    overall: str = ""


def share_text(share: float, *, in_tenths: bool = False) -> str:
    """Never rounded to 0% or 100%, which mean none and all. It has tenths if asked to, or near those."""
    if 0 < share < LEAST_SHARE:
        return f"<{LEAST_SHARE:.1%}"
    if 1 - LEAST_SHARE < share < 1:
        return f">{1 - LEAST_SHARE:.1%}"
    is_whole = not in_tenths and (share in (0, 1) or 0.095 <= share < 0.995)
    return f"{share:.0%}" if is_whole else percent(share)


def rates(model: Model, rules: Sequence[Rule]) -> Rates:
    """One class's rate among each rule's rows. Where no class stands out, each rule shows that of its own."""
    rated = wording_of(model).rated
    classes = [rule.class_counts.concluded if rated is None else (rated,) for rule in rules]
    own = [weight_of(at, rule.summary.tally) / (rule.support or 1) for rule, at in zip(rules, classes, strict=True)]
    heading = wording_of(model).agreeing if rated is None else wording_of(model).outcome(rated)
    return Rates(
        heading, classes, own, [weight_of(at, model.tally) / model.support for at in classes], rated is not None
    )


def figures_of_rows(model: Model, rules: Sequence[Rule]) -> list[Figures]:
    if isinstance(model.target, Measured):
        return outcome_figures([rule.outcomes for rule in rules], model.target.summary(model.tally))
    shares = rates(model, rules)
    own, overall = (list(map(share_text, values)) for values in (shares.own, shares.overall))
    if shares.one_class:
        return [Figures(shares.heading, shares.own, own, "".join(overall[:1]))]
    return [Figures(shares.heading, shares.own, own), Figures("overall", shares.overall, overall)]


def outcome_figures(summaries: Sequence[Outcomes], whole: Outcomes) -> list[Figures]:
    """The last column is the one to compare rules by."""
    totals, means = [own.total for own in summaries], [own.mean for own in summaries]
    *texts, overall = mean_texts(means, whole.mean)
    if isinstance(whole.target, Survival):
        return [Figures("events", totals, list(map(amount, totals)), amount(whole.total))]
    if isinstance(whole.target, Counts):
        counts = Figures("count", totals, list(map(amount, totals)), amount(whole.total))
        return [counts, Figures("rate", means, texts, overall)]
    return [Figures("mean", means, texts, overall)]


def mean_texts(means: Sequence[float], overall: float) -> list[str]:
    """And last the overall one: with three digits, or more if it takes those to tell them apart."""
    widest = max((abs(own - overall) for own in means if own == own), default=0.0)
    precision = min(max(abs(overall), widest / 10), 10 * widest) or overall
    return [figure(own, precision) for own in (*means, overall)]
