"""Weighted rules beside FIGS, RuleFit, boosting and EBM on KEEL's tables and the disputes. Takes DATA."""

import sys
import warnings
from pathlib import Path

import pandas as pd
from common import BINARY, BOOSTING, MULTICLASS, cross_validate, disputes, keel, show, suite
from imodels import FIGSClassifier, RuleFitClassifier
from interpret.glassbox import ExplainableBoostingClassifier

import roughcut as rc

warnings.simplefilter("ignore")

ours = rc.WeightedRuleClassifier(random_state=0)
cross_validate(ours, *keel("heart"))
models = {
    "weighted": ours,
    "no slopes": rc.WeightedRuleClassifier(slopes=False, random_state=0),
    "10 bags": rc.WeightedRuleClassifier(n_bags=10, random_state=0),
    "FIGS": FIGSClassifier(max_rules=16),
    "RuleFit": RuleFitClassifier(max_rules=16, include_linear=False, random_state=0),
    "boosting": BOOSTING,
    "EBM": ExplainableBoostingClassifier(outer_bags=2, n_jobs=1, random_state=0),
}
results = {name: suite(model, BINARY) for name, model in models.items()}
show("AUC on the binary suite", pd.DataFrame({name: own["auc"] for name, own in results.items()}))
means = pd.DataFrame({name: own.loc["mean"] for name, own in results.items()}).T
show("Means; seconds are the CPU time to fit all once", means.assign(seconds=means["seconds"] * len(BINARY)))
show(
    "Multiclass suite",
    pd.DataFrame({name: suite(models[name], MULTICLASS)["auc"] for name in ("weighted", "boosting")}),
)
X, y, pairs = disputes(Path(sys.argv[1]))
by_pair = {
    name: [cross_validate(models[name], X, y, own)["auc"] for own in (pairs, None)] for name in ("weighted", "boosting")
}
show("The disputes from 1946 on", pd.DataFrame(by_pair, ["by pair", "random folds"]))
