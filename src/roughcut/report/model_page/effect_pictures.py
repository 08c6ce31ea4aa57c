"""The effect of each attribute as a picture: a line along a number, and a list of bars for values that stand alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from roughcut._core.arrays import Array
from roughcut._core.text import counted, figure, percent, significant
from roughcut.report.model_page.effects import Effect, JointRule, effects_of
from roughcut.report.model_page.fields import DAY, Field
from roughcut.report.model_page.subject import Subject
from roughcut.report.model_page.svg import BLUE, GREY, N_COLOURS, Axis, Chart, round_points, short_number, short_percent
from roughcut.report.model_page.texts import in_a_row, plain_name
from roughcut.rules import Limits, RuleSet, Sum
from roughcut.rules.model.condition import point_text
from roughcut.rules.model.links import Cumulative, Log, Points, ratio_of
from roughcut.rules.text import listing
from roughcut.rules.text.wording import wording_of
from roughcut.table import label_text
from roughcut.table.attribute import DATE_RANGE
from roughcut.table.measured import Counts, Measured, Quantity

# Rules that do not add up must all be applied again for each picture.
_MOST_PICTURES_OF_SUMS, _MOST_OTHER_PICTURES = 24, 12
_MOST_LINES, _MOST_BARS, _MOST_NAMED, _MOST_JOINT = 4, 14, 6, 3
_SIZE = (300, 180)
_TIMES = "\N{MULTIPLICATION SIGN}"


@dataclass(frozen=True)
class Scale:
    """What all the pictures of a model measure. `outputs` are the lines that they can have, by their names."""

    axis: Axis
    text: Callable[[float], str]
    outputs: dict[int, str]


@dataclass(frozen=True)
class Spot:
    """A value on a bar's track, and its band, as shares of the track."""

    at: float
    low: float
    high: float
    colour: str


@dataclass(frozen=True)
class Bar:
    """`text` is the effect on the typical case, and `band` the range of that on others, if they differ."""

    label: str
    text: str
    band: str
    spots: list[Spot]


@dataclass(frozen=True)
class Picture:
    """`joint` says where the rules that also test other attributes count."""

    name: str
    importance: float
    chart: Chart | None
    bars: list[Bar]
    legend: list[tuple[str, str]]
    caption: str
    joint: list[str]


@dataclass(frozen=True)
class Gallery:
    """`origin` is where the bars start, as a share of their track."""

    explanation: list[str]
    pictures: list[Picture]
    origin: float
    by_class: bool


def gallery_of(subject: Subject, fields: list[Field]) -> Gallery | None:
    if not fields:
        return None
    model = subject.model
    most = _MOST_PICTURES_OF_SUMS if isinstance(model.combiner, Sum) else _MOST_OTHER_PICTURES
    effects, importances = effects_of(model, fields, most, subject.cases), model.importances()
    scale = _scale_of(model, effects)
    premises = listing.premises(model, subject.words)
    pictures = [_picture(own, scale, float(importances[own.field.name]), model, premises) for own in effects]
    explanation = _explanation(subject, effects)
    if len(fields) > len(pictures):
        explanation.append(f"Of {len(fields):,} attributes, these are the {len(pictures)} that matter most.")
    return Gallery(explanation, pictures, scale.axis.share(0), by_class=len(scale.outputs) > 1)


def _explanation(subject: Subject, effects: list[Effect]) -> list[str]:
    model = subject.model
    if isinstance(model.combiner, Sum):
        sentences = [
            f"Each picture starts from the typical case, and changes one attribute. It shows {_change(model)}."
        ]
        if any(effect.joint for effect in effects):
            sentences.append(
                "Where a rule also tests other attributes, the effect depends on them. The shaded band then "
                "shows how far it can go for other cases, and the text below says for which."
            )
    else:
        what = "class" if isinstance(model.combiner, Limits) else "probability"
        if what == "probability" and model.decision.positive is not None:
            what += f" of {wording_of(model).outcome(model.decision.positive)}"
        sentences = [
            f"Each picture shows the predicted {what} of the typical case, as one attribute changes."
            if subject.cases is None
            else f"Each picture gives one attribute the same value in a sample of the training rows, and shows their "
            f"mean predicted {what}.",
            "These rules do not add up, so the effect on one case can be quite different.",
        ]
    return [*sentences, "The pictures share one scale. Beside each name is its share of the rules' influence."]


def _change(model: RuleSet) -> str:
    assert isinstance(model.combiner, Sum)
    link, target = model.combiner.link, model.target
    if isinstance(target, Quantity):
        return f"the change in the predicted {target.name or 'number'}"
    if isinstance(target, Measured):
        return f"the factor by which the {'rate' if isinstance(target, Counts) else 'risk'} is multiplied"
    if isinstance(link, Cumulative):
        return "the change in the total of the weights, where more means a higher class"
    if len(model.combiner.base) > 1:
        return "the change in each class's total of weights, where more makes that class likelier"
    outcome, what = wording_of(model).outcome(link.raised_by(1.0)), "points" if isinstance(link, Points) else "weights"
    return f"the change in the total of the {what}, where more makes {outcome} likelier"


def _scale_of(model: RuleSet, effects: list[Effect]) -> Scale:
    combiner, n_outputs = model.combiner, effects[0].values.shape[1]
    outputs = {0: ""} if n_outputs == 1 else dict(enumerate(map(label_text, model.classes)))
    if n_outputs > 1 and not isinstance(combiner, Sum) and model.decision.positive is not None:
        outputs = {model.decision.positive: ""}
    ends = [0.0, *(own.low[:, list(outputs)].min() for own in effects)]
    ends += [own.high[:, list(outputs)].max() for own in effects]
    if isinstance(combiner, Limits):
        names = [plain_name(label_text(model.classes[at])) for at in combiner.order]
        ticks = [(float(rank), name[:10]) for rank, name in enumerate(names)][:: -(-len(names) // 8)]
        return Scale(Axis(0, max(len(names) - 1, 1), ticks), lambda rank: names[round(rank)], outputs)
    if not isinstance(combiner, Sum):
        return Scale(Axis.over(ends, text=short_percent, pad=0.04), percent, outputs)
    if not isinstance(combiner.link, Log):
        return Scale(Axis.over(ends, text=_signed_tick, pad=0.06), _signed, outputs)
    text = _as_percentage if isinstance(model.target, Quantity) else _as_ratio
    return Scale(_axis_of_ratios(Axis.over(ends, pad=0.06), text), text, outputs)


def _signed_tick(number: float) -> str:
    return "+" * (number > 0) + short_number(number)


def _signed(number: float) -> str:
    rounded = significant(number, 3)
    return "+" * (rounded > 0) + (figure(number) if abs(number) >= 100 else f"{rounded + 0.0:g}")


def _as_ratio(weight: float) -> str:
    return f"{_TIMES}{ratio_of(weight):.3g}"


def _as_percentage(weight: float) -> str:
    return f"{_signed(100 * (ratio_of(weight) - 1))}%"


def _axis_of_ratios(axis: Axis, text: Callable[[float], str]) -> Axis:
    """An axis of logarithms, with its ticks moved to round ratios."""

    def round_ratio(ratio: float) -> float:
        return significant(ratio, 1) if not 0.5 < ratio < 2 else 1 + significant(ratio - 1, 1)

    points = sorted({math.log(round_ratio(ratio_of(point))) for point in round_points(axis.low, axis.high, 7)})
    return Axis(axis.low, axis.high, [(point, text(point)) for point in points if axis.low <= point <= axis.high])


def _picture(effect: Effect, scale: Scale, importance: float, model: RuleSet, premises: list[list[str]]) -> Picture:
    colours = _colours(effect, scale)
    legend = [(colour, plain_name(scale.outputs[at])) for at, colour in colours.items() if scale.outputs[at]]
    is_sum, n_bars = isinstance(model.combiner, Sum), len(effect.probes.labels)
    chart = _chart(effect, scale, colours, is_sum) if len(effect.probes.places) else None
    are_all_told = len(effect.rules) == len(effect.joint) <= _MOST_JOINT
    remarks = [] if are_all_told else [_rules_text(effect)]
    if n_bars > _MOST_BARS:
        remarks.append(f"Of {n_bars:,} values, these stand out most.")
    if len(scale.outputs) > _MOST_LINES:
        remarks.append("These are the classes that it moves most.")
    bars = _bars(effect, scale, colours)
    legend += _band_legend(effect, scale, colours)
    joint = _joint_texts(effect, scale, premises)
    return Picture(plain_name(effect.field.name), importance, chart, bars, legend, " ".join(remarks), joint)


def _band_legend(effect: Effect, scale: Scale, colours: dict[int, str]) -> list[tuple[str, str]]:
    lows, highs = effect.low[:, list(colours)], effect.high[:, list(colours)]
    if not (lows < highs).any():
        return []
    others = f"other cases: {_range_text(lows.min(), highs.max(), scale)}"
    if len(scale.outputs) > 1:
        return [(f"band {GREY}", others)]
    return [(BLUE, "typical case"), (f"band {BLUE}", others)]


def _range_text(low: float, high: float, scale: Scale) -> str:
    return f"{scale.text(low)} to {scale.text(high)}"


def _joint_texts(effect: Effect, scale: Scale, premises: list[list[str]]) -> list[str]:
    """The strongest rules first."""
    ranked = sorted(effect.joint, key=lambda own: -np.abs(_full_scores(own)).max())
    texts = [_joint_text(own, effect.field.name, scale, premises[own.number - 1]) for own in ranked[:_MOST_JOINT]]
    if n_more := len(ranked) - len(texts):
        texts.append(f"The effect also depends on other attributes in {counted(n_more, 'more rule')}.")
    return texts


def _full_scores(joint: JointRule) -> Array:
    return np.array(joint.rule.scores) * (joint.rule.slope.steps if joint.rule.slope else 1)


def _joint_text(joint: JointRule, name: str, scale: Scale, premise: list[str]) -> str:
    rule, scores = joint.rule, _full_scores(joint)
    output = int(np.abs(scores).argmax())
    whose = f" for {scale.outputs[output]}" if scale.outputs.get(output) else ""
    subject = f"Rule {joint.number} ({'up to ' * bool(rule.slope)}{scale.text(scores[output])}{whose})"
    if rule.premise.needed < len(rule.conditions):
        return f"{subject} counts only where {' '.join(premise)}."
    pieces = zip(rule.conditions, premise, strict=True)
    others = " and ".join(text.removeprefix("AND ") for condition, text in pieces if condition.name != name)
    return f"{subject} counts only where {others}, {'as in' if joint.is_typical else 'unlike'} the typical case."


def _colours(effect: Effect, scale: Scale) -> dict[int, str]:
    """The outputs that the attribute moves most. A class keeps its colour in every picture, if there are enough."""
    if len(scale.outputs) == 1:
        return dict.fromkeys(scale.outputs, BLUE)
    reach = effect.high.max(axis=0) - effect.low.min(axis=0)
    chosen = sorted(int(at) for at in np.argsort(-reach, kind="stable")[:_MOST_LINES] if reach[at] > 0)
    return {at: f"c{at if len(scale.outputs) <= N_COLOURS else rank}" for rank, at in enumerate(chosen)}


def _rules_text(effect: Effect) -> str:
    if len(effect.rules) > _MOST_NAMED:
        return f"{counted(len(effect.rules), 'rule')}."
    return f"Rule{'s' * (len(effect.rules) > 1)} {in_a_row(map(str, effect.rules), _MOST_NAMED)}."


def _chart(effect: Effect, scale: Scale, colours: dict[int, str], is_sum: bool) -> Chart:
    field, places = effect.field, effect.probes.places
    along, first = slice(len(places)), next(iter(colours), 0)
    ends = [f"{scale.text(effect.values[at, first])} at {_point(field, places[at])}" for at in (0, len(places) - 1)]
    whose = f" on {plain_name(scale.outputs[first])}" if scale.outputs.get(first) else ""
    description = f"The effect of {plain_name(field.name)}{whose} goes from {ends[0]} to {ends[1]}."
    lows, highs = effect.low[along, first], effect.high[along, first]
    if (lows < highs).any():
        description += f" For other cases it ranges from {_range_text(lows.min(), highs.max(), scale)}."
    chart = Chart(_axis_along(field), scale.axis, description, *_SIZE)
    for at, colour in colours.items():
        if (effect.low[along, at] < effect.high[along, at]).any():
            chart.band(places, effect.low[along, at], effect.high[along, at], colour)
    for at, colour in colours.items():
        chart.line(places, effect.values[along, at], colour)
    if is_sum and field.schema.typical is not None:
        chart.dots([float(field.schema.typical)], [0.0], "typical")
    chart.rug(field.schema.profile.edges if field.schema.profile else ())
    return chart


def _point(field: Field, point: float) -> str:
    if field.schema.kind == "number":
        return short_number(point)
    return point_text(field.schema.attribute, float(np.clip(point // DAY * DAY, DATE_RANGE[0], DATE_RANGE[1] - DAY)))


def _axis_along(field: Field) -> Axis:
    if field.schema.kind == "number":
        return Axis.over([field.low, field.high])
    span = np.array([field.low, field.high]).astype("datetime64[s]")
    for unit, most in (("Y", 5), ("M", 3), ("D", 3), ("h", 5), ("m", 5), ("s", 3)):
        first, last = span.astype(f"datetime64[{unit}]").astype(np.int64)
        if len(moments := np.arange(first + 1, last + 1).astype(f"datetime64[{unit}]")) >= 2:
            moments = moments[:: -(-len(moments) // most)]
            seconds = moments.astype("datetime64[s]").astype(np.float64).tolist()
            texts = [str(own).rpartition("T")[2] + ":00" * (unit == "h") for own in moments]
            return Axis(field.low, field.high, list(zip(seconds, texts, strict=True)))
    return Axis(field.low, field.high, [])


def _bars(effect: Effect, scale: Scale, colours: dict[int, str]) -> list[Bar]:
    start, labels, share = len(effect.probes.places), effect.probes.labels, scale.axis.share
    bars = []
    reach = np.hstack([own[start:, list(colours)] for own in (effect.values, effect.low, effect.high)])
    for line in _standing_out(reach):
        values, lows, highs = (own[start + line] for own in (effect.values, effect.low, effect.high))
        spots = [Spot(share(values[at]), share(lows[at]), share(highs[at]), own) for at, own in colours.items()]
        texts = [f"{plain_name(scale.outputs[at])} {scale.text(values[at])}".strip() for at in colours]
        bands = [
            f"{plain_name(scale.outputs[at])} {_range_text(lows[at], highs[at], scale)}".strip()
            for at in colours
            if lows[at] < highs[at]
        ]
        bars.append(Bar(plain_name(labels[line]), ", ".join(texts), ", ".join(bands), spots))
    return bars


def _standing_out(values: Array) -> list[int]:
    """The lines that lie farthest from the middle one, in their own order."""
    if len(values) <= _MOST_BARS:
        return list(range(len(values)))
    distances = np.abs(values - np.median(values, axis=0)).sum(axis=1)
    return sorted(np.argsort(-distances, kind="stable")[:_MOST_BARS].tolist())
