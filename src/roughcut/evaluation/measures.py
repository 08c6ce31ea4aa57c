"""The headline score of each kind of target, and how any figure is named and written."""

from dataclasses import dataclass

from roughcut._core.text import figure, percent
from roughcut.table.measured import Counts, Quantity, Survival
from roughcut.table.target import Target


@dataclass(frozen=True)
class Measure:
    """A score, which a model that knows nothing has at `chance`, and the figures that are shown beside it."""

    key: str
    name: str
    chance: float
    companions: tuple[str, ...]
    # What a model is no better than at chance, and why the score may not be defined.
    rival: str
    undefined: str

    @property
    def scale(self) -> str:
        return f"{self.name} is {self.chance:g} for {self.rival}, and 1 for a perfect model."


AUC = Measure("auc", "AUC", 0.5, ("accuracy", "log_loss"), "chance", "the tested rows hold one class")
R2 = Measure("r2", "R-squared", 0.0, ("rmse", "mae"), "predicting the mean", "the tested rows have one value")
DEVIANCE = Measure(
    "deviance_explained", "deviance explained", 0.0, ("rmse",), "predicting the mean rate", "all rows have one rate"
)
CONCORDANCE = Measure("concordance", "Harrell's C", 0.5, (), "chance", "no tested row has the event before another")

_HEADINGS = {own.key: own.name for own in (AUC, R2, DEVIANCE, CONCORDANCE)}
_HEADINGS |= {"rmse": "RMSE", "mae": "MAE", "log_loss": "log loss"}


def measure_of(target: Target) -> Measure:
    return {Quantity: R2, Counts: DEVIANCE, Survival: CONCORDANCE}.get(type(target), AUC)


def heading_of(key: str) -> str:
    return "std. error" if key.endswith("_se") else _HEADINGS.get(key, key)


def text_of(key: str, value: float) -> str:
    if value != value:
        return "-"
    if key in ("accuracy", "coverage"):
        return percent(value)
    if key in ("rmse", "mae"):
        return figure(value)
    return f"{value:,.1f}" if key in ("rules", "conditions") else f"{round(value, 3) + 0.0:.3f}"
