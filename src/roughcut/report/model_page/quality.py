"""How well the model predicts: the terminal's tables, and pictures of lift and calibration."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from roughcut._core.text import amount, figure, percent
from roughcut.evaluation import Evaluation, RegressionEvaluation, SurvivalEvaluation, Validated
from roughcut.evaluation.calibration import lift_section, lift_table
from roughcut.evaluation.evaluation_text import confusion_rows
from roughcut.evaluation.sections import Section
from roughcut.evaluation.segment_figures import segment_sections
from roughcut.evaluation.segments import Segments
from roughcut.report.calibration import calibration_bands
from roughcut.report.model_page.subject import Subject
from roughcut.report.model_page.svg import BLUE, GREY, ORANGE, Axis, Chart, short_percent
from roughcut.report.model_page.texts import plain_name
from roughcut.table import label_text
from roughcut.table.measured import Counts

_MOST_CLASSES_CROSSED = 12
_RISK_COLOURS = {"low": BLUE, "middle": GREY, "high": ORANGE}
_LONGEST_TITLE = 30


@dataclass(frozen=True)
class Figure:
    chart: Chart
    title: str
    caption: str


@dataclass(frozen=True)
class Scoring:
    """What one evaluation shows."""

    is_test: bool
    main: Section
    decisions: list[Section]
    figures: list[Figure]
    lift: list[Section]
    groups: list[Section]


def scorings_of(subject: Subject) -> list[Scoring]:
    return [_scoring(subject, result) for result in subject.scores]


def _scoring(subject: Subject, result: Validated) -> Scoring:
    main, *details = result._sections(details=True)
    decisions: list[Section] = []
    if result._is_handful:
        return Scoring(result is subject.test, main, decisions, [], [], [])
    if isinstance(result, Evaluation):
        decisions = _decisions(result, has_slider=result is subject.headline and subject.has_probabilities)
        figures, lift = _of_classes(result) if subject.has_probabilities else ([], [])
    elif isinstance(result, RegressionEvaluation):
        figures, lift = _of_numbers(result)
    else:
        assert isinstance(result, SurvivalEvaluation)
        figures, lift = _of_survival(result, details[:1], subject.model.target.name)
    return Scoring(result is subject.test, main, decisions, figures, lift, _groups(result))


def _groups(result: Validated) -> list[Section]:
    if result.segments is None or result.by_group is None:
        return []
    return list(segment_sections(result.segments, result.by_group, *result._segment_layout()))


def _decisions(result: Evaluation, has_slider: bool) -> list[Section]:
    """Of two classes, the slider's own table says it all."""
    title = "The rows by their actual and their predicted class:"
    crossed = Section(title=title, rows=confusion_rows(result.point))
    if len(result.classes) == 2:
        return [] if has_slider else [crossed]
    return [crossed, _by_class(result)] if len(result.classes) <= _MOST_CLASSES_CROSSED else [_by_class(result)]


def _by_class(result: Evaluation) -> Section:
    counts = result.confusion.to_numpy()
    rows = [["class", "rows", "sensitivity", "precision", "lift at the top", "rows in that band"]]
    for at in np.flatnonzero(counts.any(axis=1)).tolist():
        label = result.confusion.index[at]
        top = lift_table(result._ranking(result.classes.index(label)), result._people).iloc[0]
        actual, predicted = counts[at].sum(), counts[:, at].sum()
        shares = counts[at, at] / (actual or np.nan), counts[at, at] / (predicted or np.nan)
        rows.append(
            [label_text(label), amount(actual), *map(percent, shares), f"{top['lift']:.2f}", amount(top["rows"])]
        )
    meaning = (
        "The lift says how many times as common a class is among the rows likeliest to have it. They are a tenth of "
        "all rows, or more where predictions tie."
    )
    return Section(title="Each class:", rows=rows, remarks=[meaning])


def _of_classes(result: Evaluation) -> tuple[list[Figure], list[Section]]:
    bands = calibration_bands(result)
    if result.positive is not None:
        name = f"class {_short(label_text(result.positive))}"
        figures = [_gains(bands["flagged"], bands["found"], name), _calibration(bands, name)]
        return figures, [lift_section(bands, result.positive, result._size_heading)]
    rows = [[result._size_heading, "predicted", "actual"]]
    rows += [
        [amount(own["rows"]), percent(own["predicted"]), percent(own["actual"])] for own in bands.to_dict("records")
    ]
    title = "The probability of the likeliest class, and how often that class was right, from the surest rows:"
    return [_calibration(bands, "the likeliest class")], [Section(title=title, rows=rows, left=())]


def _short(name: str) -> str:
    name = plain_name(name)
    return name if len(name) <= _LONGEST_TITLE else name[: _LONGEST_TITLE - 1] + "\N{HORIZONTAL ELLIPSIS}"


def _gains(flagged: pd.Series, found: pd.Series, name: str) -> Figure:
    xs, ys = [0.0, *flagged], [0.0, *found]
    across = Axis.over([0, 1], "Share of the rows, from the highest prediction", short_percent)
    first = f"The top {percent(xs[1])} of the rows hold {percent(ys[1])} of {name}."
    chart = Chart(across, Axis.over([0, 1], f"Share of {name}", short_percent), f"Lift. {first}")
    chart.guide([0, 1], [0, 1])
    chart.line(xs, ys)
    chart.dots(xs[1:], ys[1:])
    return Figure(chart, "Lift", f"{first} Rows taken at random would follow the diagonal.")


def _calibration(bands: pd.DataFrame, name: str) -> Figure:
    ends = [0, min(1.0, 1.05 * max(bands["predicted"].max(), bands["high"].max()))]
    across, up = (
        Axis.over(ends, title, short_percent) for title in (f"Predicted probability of {name}", "Actual share")
    )
    chart = _against_the_diagonal(across, up, bands)
    caption = "Each dot is a band of rows, with its 95% interval. On the diagonal, predictions come true as stated."
    return Figure(chart, "Calibration", caption)


def _against_the_diagonal(across: Axis, up: Axis, bands: pd.DataFrame) -> Chart:
    chart = Chart(across, up, "Predicted against actual, for the bands of rows in the table below.")
    chart.guide([across.low, across.high], [across.low, across.high])
    chart.whiskers(*(bands[name].to_numpy() for name in ("predicted", "low", "high")))
    chart.dots(bands["predicted"].to_numpy(), bands["actual"].to_numpy())
    return chart


def _of_numbers(result: RegressionEvaluation) -> tuple[list[Figure], list[Section]]:
    bands, is_count = result.bands()[::-1], isinstance(result.target, Counts)
    name = "rate of " * is_count + _short(result.target.name or "value")
    ends = bands[["predicted", "actual", "low", "high"]].to_numpy().ravel()
    across, up = (Axis.over(ends, f"{which} {name}", pad=0.04) for which in ("Predicted", "Actual"))
    bar = "is a 95% interval" if is_count else "holds the middle half of those rows"
    caption = f"Each dot is a band of rows with like predictions, and should lie on the diagonal. Its bar {bar}."
    figures = [Figure(_against_the_diagonal(across, up, bands), "Predicted against actual", caption)]
    overall = float(result.y["amount"] @ result.weights / (result.y["exposure"] @ result.weights))
    has_lift = overall > 0 and bool(result.y["amount"].min() >= 0)
    rows = [[result._size_heading, "predicted", "actual", *["lift"] * has_lift]]
    for band in bands.to_dict("records"):
        lift = [f"{band['actual'] / overall:.2f}"] if has_lift else []
        rows.append([amount(band["rows"]), figure(band["predicted"]), figure(band["actual"]), *lift])
    what = "rate" if is_count else "mean"
    remarks = [f"The lift is a band's actual {what} over that of all these rows, {figure(overall)}."] * has_lift
    title = f"The {what} in each band of rows, from the highest prediction:"
    return figures, [Section(title=title, rows=rows, left=(), remarks=remarks)]


def _of_survival(
    result: SurvivalEvaluation, tables: list[Section], time_name: str | None
) -> tuple[list[Figure], list[Section]]:
    curves, groups = result.curves(), result._groups(3)
    times = curves.index.to_numpy()
    axes = (
        Axis.over(times, _short(time_name or "Time")),
        Axis.over([0, 1], "Still without the event", short_percent),
    )
    chart = Chart(*axes, "Kaplan-Meier curves of the groups of rows in the table below.")
    for name, curve in curves.items():
        colour = _RISK_COLOURS.get(str(name), BLUE)
        followed = curve.cummin(skipna=False).to_numpy()  # It ends where too few rows are left.
        chart.line(np.repeat(times, 2)[1:], np.repeat(followed, 2)[:-1], colour)
        chart.legend.append((colour, "all rows" if name == "all" else f"{name} risk"))
    caption = "The rows are grouped by their predicted risk. The further apart the curves lie, the better."
    codes = np.array(list(groups.values())).argmax(axis=0)
    by_risk = _groups(replace(result, segments=Segments("predicted risk", tuple(groups), codes)))
    return [Figure(chart, "Kaplan-Meier curves", caption)], [*tables, *by_risk]
