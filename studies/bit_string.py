"""The genetic bit-string classifier against naive Bayes and nearest neighbours, all on the same bits."""

import pandas as pd
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from study import Study

import roughcut as rc

study = Study(__doc__)
tables = {"iris": load_iris(return_X_y=True)}
if not study.small:
    tables |= {"wine": load_wine(return_X_y=True), "Wisconsin breast cancer": load_breast_cancer(return_X_y=True)}
    tables |= {
        name: study.read(f"uci/{name}.csv") for name in ("breast-cancer", "hepatitis", "lymphography", "monk1-test")
    }


def on_bits(learner: object) -> object:
    """Quartile bins, the commonest value for a missing one, and a bit per value."""
    steps = (
        rc.Discretizer(),
        SimpleImputer(strategy="most_frequent"),
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(*steps, learner)


models = {"naive Bayes": on_bits(BernoulliNB())} | {
    f"{k}-NN": on_bits(KNeighborsClassifier(k, metric="hamming")) for k in (1, 5)
}
camps = {"three camps": ["and", "or", "xor"], "AND": ["and"], "OR": ["or"], "XOR": ["xor"]}
models |= {
    f"{name}/{seed}": rc.BitStringClassifier(operators=own, random_state=seed)
    for name, own in camps.items()
    for seed in range(3)
}

results = rc.compare(models, tables).to_frame()
results["method"] = results["method"].str.partition("/")[0]
for figure in ("accuracy", "coverage"):
    study.table(f"bit-string-{figure}", results.pivot_table(figure, "table", "method", sort=False))
if not study.small:
    test = rc.friedman_test(
        results.pivot_table("accuracy", "table", "method")[["three camps", "naive Bayes", "1-NN", "5-NN"]]
    )
    study.table("bit-string-ranks", pd.DataFrame({"mean rank": test.mean_ranks, "Friedman's p": test.p}))
