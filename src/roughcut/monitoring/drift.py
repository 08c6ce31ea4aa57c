"""The result that users hold."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from roughcut._core.errors import RoughcutError, unknown_name
from roughcut.monitoring import text
from roughcut.monitoring.findings import Findings, Share, Shift


@dataclass(frozen=True, repr=False, eq=False)
class Drift:
    """How far new rows have moved from a model's training rows, as `monitor` found it.

    Printing it gives the text of `roughcut monitor`. Every table has the worst first. In each, `then` and `now` are
    shares of the training rows and of the new ones.

    Parameters
    ----------
    findings : Findings
        The figures, which the properties present.
    """

    findings: Findings

    def __str__(self) -> str:
        return text.drift_text(self.findings)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return text.drift_html(self.findings)

    @property
    def n_rows(self) -> int:
        """The number of new rows, without those of weight zero."""
        return self.findings.n_rows

    @property
    def limit(self) -> float:
        """The PSI past which there is an alarm."""
        return self.findings.limit

    @property
    def alarm(self) -> bool:
        """Whether the PSI of the prediction or of any attribute is past the limit, and past what chance explains."""
        return bool(self.findings.drifted)

    @property
    def score_psi(self) -> float:
        """The population stability index of the model's predictions, or NaN if it cannot be measured."""
        return self.findings.score.psi if self.findings.score else math.nan

    @property
    def psi(self) -> pd.Series:
        """The population stability index of each attribute that the rules use and that has a profile."""
        return self.attributes["psi"]

    @property
    def attributes(self) -> pd.DataFrame:
        """By attribute: its `psi`, the highest that `chance` explains, and the `verdict`."""
        rows = [(own.name, own.psi, own.chance, own.verdict) for own in self.findings.attributes]
        return _frame(rows, attribute=str, psi=float, chance=float, verdict=str).set_index("attribute")

    @property
    def rules(self) -> pd.DataFrame:
        """By the rule's number: its `conditions`, its share `then` and `now`, and the `psi` of that change."""
        rows = [(own.number, own.premise, *_figures(own.share)) for own in self.findings.rules]
        return _frame(rows, rule=int, conditions=str, then=float, now=float, psi=float).set_index("rule")

    @property
    def missing(self) -> pd.DataFrame:
        """For each attribute that had or has missing values: their share `then` and `now`, and its `psi`."""
        rows = [(name, *_figures(share)) for name, share in self.findings.gaps.items()]
        return _frame(rows, attribute=str, then=float, now=float, psi=float).set_index("attribute")

    @property
    def new_categories(self) -> pd.DataFrame:
        """Each `attribute` and `category` that training never had, or too rarely to list, with its share `now`."""
        rows = [(own.name, new.text, new.share) for own in self.findings.unlisted for new in own.categories]
        return _frame(rows, attribute=str, category=str, now=float)

    @property
    def notes(self) -> list[str]:
        """What could not be measured, and why."""
        return text.notes(self.findings)

    def bins(self, attribute: str | None = None) -> pd.DataFrame:
        """Give the bins behind one index.

        Parameters
        ----------
        attribute : str, optional
            One of those in `psi`. By default, the prediction.

        Returns
        -------
        DataFrame
            By bin: its share `then` and `now`, and its part of the `psi`.
        """
        by_name = {own.name: own for own in self.findings.attributes}
        if attribute is not None and by_name and attribute not in by_name:
            raise unknown_name("measured attribute", attribute, by_name)
        shift = self.findings.score if attribute is None else by_name.get(attribute)
        if shift is None:
            raise RoughcutError(" ".join(self.notes))
        rows = [(own.label, own.then, own.now, own.psi) for own in shift.bins]
        return _frame(rows, bin=str, then=float, now=float, psi=float).set_index("bin")

    def to_dict(self) -> dict[str, Any]:
        """Give everything as plain values, as `roughcut monitor --json` prints it.

        Returns
        -------
        dict
            `n_rows`, `n_training_rows`, `limit`, `alarm`, `score`, `attributes`, `rules`, `new_categories`, `missing`
            and `notes`. What cannot be measured is None.
        """
        findings = self.findings
        return {
            "n_rows": self.n_rows,
            "n_training_rows": float(findings.model.support),
            "limit": self.limit,
            "alarm": self.alarm,
            "score": _plain(findings.score) if findings.score else None,
            "attributes": [{"attribute": own.name} | _plain(own) for own in findings.attributes],
            "rules": _records(self.rules.reset_index()),
            "new_categories": _records(self.new_categories),
            "missing": _records(self.missing.reset_index()),
            "notes": self.notes,
        }


def _figures(share: Share) -> tuple[float, float, float]:
    return share.then, share.now, share.psi


def _frame(rows: list[Any], **types: type) -> pd.DataFrame:
    """Its columns have their types even if there are no rows."""
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _plain(shift: Shift) -> dict[str, Any]:
    return {"psi": shift.psi, "chance": shift.chance, "verdict": shift.verdict, "bins": list(map(asdict, shift.bins))}


def _records(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return [{key: None if pd.isna(cell) else cell for key, cell in row.items()} for row in frame.to_dict("records")]
