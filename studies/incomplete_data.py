"""Clark and Grzymala-Busse: the size of MLEM2's rule sets under attribute-concept and "do not care" values."""

from itertools import product

import matplotlib.pyplot as plt
import pandas as pd
from study import Study

import roughcut as rc

study = Study(__doc__)
NAMES = [
    "bankruptcy",
    "breast-cancer",
    "echocardiogram",
    "hepatitis",
    "image-segmentation",
    "iris",
    "lymphography",
    "wine",
]
NAMES = NAMES[:1] if study.small else NAMES
KINDS, SYMBOLS, MEASURES = ["singleton", "subset", "concept"], ["-", "*"], ["rules", "conditions"]
ALPHAS = [0.001, *(tenths / 10 for tenths in range(1, 11))]

runs = []
for name in NAMES:
    X, y = study.read(f"uci/{name}.csv")
    if name == "breast-cancer":
        X, y = X.dropna(), y[X.dropna().index]  # The publication has the 277 complete rows.
    for symbol in SYMBOLS:
        incomplete = rc.blank_values(X, 0.35, missing=symbol, random_state=0)
        for kind, alpha in product(KINDS, ALPHAS):
            rules = rc.MLEM2Classifier(approximation=kind, alpha=alpha).fit(incomplete, y).rules_
            runs.append((name, symbol, kind, alpha, len(rules), rules.n_conditions))
counts = (
    pd.DataFrame(runs, columns=["table", "symbol", "kind", "alpha", *MEASURES])
    .set_index(["table", "symbol", "kind", "alpha"])
    .sort_index()
)
counts.to_csv(study.out / "incomplete-counts.csv")


def smaller(name: str, kind: str, measure: str) -> str:
    dash, star = (counts.loc[(name, symbol, kind), measure] for symbol in SYMBOLS)
    return "=" if rc.wilcoxon_test(dash, star) >= 0.05 else "-" if dash.sum() < star.sum() else "*"


def differences(name: str, symbol: str, measure: str) -> str:
    test = rc.friedman_test(-counts.loc[(name, symbol), measure].unstack("kind"))
    return ", ".join(f"{fewer} < {more}" for fewer, more in test.different)


verdicts = {
    measure: [" ".join(smaller(name, kind, measure) for kind in KINDS) for name in NAMES] for measure in MEASURES
}
study.table("incomplete-wilcoxon", pd.DataFrame(verdicts, NAMES))
pairs = {
    f"{symbol} {measure}": [differences(name, symbol, measure) for name in NAMES]
    for symbol, measure in product(SYMBOLS, MEASURES)
}
study.table("incomplete-friedman", pd.DataFrame(pairs, NAMES))

for measure in MEASURES:
    figure, axes = plt.subplots(2, 4, figsize=(12, 5.6), layout="constrained")
    for ax, name in zip(axes.flat, NAMES, strict=False):
        for (symbol, style), (kind, colour) in product(
            zip(SYMBOLS, ("-", "--"), strict=True), zip(KINDS, ("C0", "C1", "C2"), strict=True)
        ):
            ax.plot(counts.loc[(name, symbol, kind), measure], style, color=colour, label=f"{kind}, {symbol}")
        ax.set(title=name, xlabel="alpha", ylabel=measure)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    study.picture(f"incomplete-{measure}")

if (template := study.data / "formats" / "lers" / "bank-35.txt").exists():
    X, y = study.read(str(template.relative_to(study.data)))
    found = {}
    for symbol in SYMBOLS:
        marked = X.replace({rc.Missing.LOST: rc.Missing(symbol)})
        rules, error = (
            rc.MLEM2Classifier().fit(marked, y).rules_,
            1 - rc.evaluate(rc.MLEM2Classifier(), marked, y, cv=10).accuracy,
        )
        found[symbol] = {"rules": len(rules), "conditions": rules.n_conditions, "error": error}
    study.table("incomplete-bankruptcy", pd.DataFrame(found).T)
