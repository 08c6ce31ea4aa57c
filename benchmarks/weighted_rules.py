"""Weighted rules beside FIGS, RuleFit, boosting and EBM, and the plot of accuracy against size. Takes DATA."""

import sys
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from common import BINARY, BOOSTING, MULTICLASS, cross_validate, disputes, keel, show, suite
from imodels import FIGSClassifier, RuleFitClassifier
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.tree import DecisionTreeClassifier

import roughcut as rc

warnings.simplefilter("ignore")
SIZES = (2, 4, 8, 16, 32)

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

families = {
    "roughcut, weighted rules": lambda size: rc.WeightedRuleClassifier(max_rules=size, random_state=0),
    "roughcut, rough-set table": lambda size: rc.RoughSetClassifier(max_rules=size, random_state=0),
    "FIGS": lambda size: FIGSClassifier(max_rules=size),
    "decision tree": lambda size: DecisionTreeClassifier(max_leaf_nodes=size, min_samples_leaf=10, random_state=0),
}
curves = pd.DataFrame(
    {name: [suite(make(size), BINARY).loc["mean", "auc"] for size in SIZES] for name, make in families.items()}, SIZES
)
show("AUC by the limit on rules", curves)

figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
for name, colour in zip(curves, ("#d2600f", "#2563a8", "#0b8a6b", "#7b8794"), strict=True):
    ax.plot(curves[name], "o-", color=colour, markersize=4, label=name, linewidth=2.2 if "weighted" in name else 1.4)
ax.plot(16, means.loc["RuleFit", "auc"], "D", color="#b0559b", label="RuleFit")
for name, label in (("boosting", "gradient boosting (no rules)"), ("EBM", "EBM (no rules)")):
    ax.axhline(means.loc[name, "auc"], color="#1c2733", linestyle=":", linewidth=1)
    ax.annotate(label, (2, means.loc[name, "auc"]), (0, 2), textcoords="offset points", fontsize=8.5)
ax.set(xscale="log", xlabel="Most rules allowed", ylabel="Mean cross-validated AUC, eleven tables")
ax.set_xticks(SIZES, SIZES)
ax.minorticks_off()
ax.spines[["top", "right"]].set_visible(False)
ax.legend(frameon=False, loc="lower right")
figure.savefig(Path(__file__).parent.parent / "docs" / "accuracy-by-size.png", dpi=130)
