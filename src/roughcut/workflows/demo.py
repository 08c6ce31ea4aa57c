"""A first look at the product, on a table that comes with scikit-learn."""

import textwrap

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes

from roughcut.report.terminal import line_width, short_rules_text
from roughcut.workflows.fitting import fit

_PLAIN_NAMES = {
    "bmi": "BMI",
    "bp": "blood pressure",
    "s1": "cholesterol",
    "s2": "LDL",
    "s3": "HDL",
    "s4": "cholesterol / HDL",
    "s5": "triglycerides",
    "s6": "glucose",
}
_RULES = 4
_OPENING = (
    "Whose diabetes gets worse fastest? These are {} real patients, from Efron, Hastie, Johnstone and Tibshirani "
    "(2004). 'fast' is the third whose disease had gone furthest a year later."
)
_ABOUT_THE_SCORE = (
    "The AUC is the chance that a fast patient gets a higher risk than a slow one, so 0.5 is guessing. It comes from "
    "five-fold cross-validation, in which each fold's rules are learned anew."
)
_CLOSING = "On your own table: roughcut fit DATA.csv --target COLUMN --report page.html"


def patients() -> pd.DataFrame:
    """The diabetes data in the units of a clinic. The source gives the triglycerides as logarithms."""
    data = load_diabetes(scaled=False, as_frame=True)
    frame = data.data.assign(s5=np.exp(data.data["s5"]).round()).rename(columns=_PLAIN_NAMES)
    # By rank, as the last digit of an interpolated quantile can decide a patient who lies on it.
    is_fast = data.target.rank(method="max", ascending=False) <= len(frame) / 3
    return frame.assign(progression=np.where(is_fast, "fast", "slow"))


def demonstration() -> str:
    """A few weighted rules and a scorecard, each with its cross-validated score."""
    frame, width = patients(), line_width()
    plain_rules = {"max_rules": _RULES, "max_conditions": 1, "slopes": False}
    rules = fit(frame, "progression", parameters=plain_rules, n_jobs=1)
    card = fit(frame, "progression", method="scorecard", parameters={"max_rules": _RULES}, n_jobs=1)
    parts = [textwrap.fill(_OPENING.format(len(frame)), width)]
    for title, result in (("As IF-THEN rules", rules), ("As a scorecard", card)):
        score = result.evaluation
        low, high = score.auc_interval
        parts += [
            f"== {title} ==\n{short_rules_text(result.rules, words=False)}",
            f"On patients that it had not seen: AUC {score.auc:.3f} (95% interval {low:.3f} to {high:.3f}).",
        ]
    return "\n\n".join([*parts, textwrap.fill(_ABOUT_THE_SCORE, width), _CLOSING])
