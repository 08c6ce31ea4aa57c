"""Chang: six learners with and without Boolean Conversion."""

import pandas as pd
from sklearn.naive_bayes import CategoricalNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from study import Study

import roughcut as rc

study = Study(__doc__)
FILES = {
    "MONK 1": "monk1-test",
    "MONK 2": "monk2-test",
    "MONK 3": "monk3-test",
    "breast cancer": "breast-cancer",
    "lymphography": "lymphography",
}

results = []
for name, file in list(FILES.items())[: 1 if study.small else None]:
    X, y = study.read(f"uci/{file}.csv")
    # Codes use no labels, so taking them from the whole table leaks nothing, and no fold meets an unseen value.
    for form, group_size in (("raw", 1), ("packed", 3)):
        codes = rc.BooleanConverter(group_size=group_size).fit_transform(X)
        n_hidden = max(2, (codes.shape[1] + y.nunique()) // 2)
        learners = {
            "naive Bayes": CategoricalNB(alpha=0.5, min_categories=codes.max(axis=0) + 1),
            "tree": DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0),
            "SVM": make_pipeline(MinMaxScaler(), SVC(kernel="linear")),
            "neural network": make_pipeline(
                MinMaxScaler(), MLPClassifier((n_hidden,), solver="lbfgs", max_iter=500, random_state=0)
            ),
            "ANFIS": rc.AnfisClassifier(),
            "mega-fuzzification": rc.MegaFuzzificationClassifier(random_state=0),
        }
        results.append(
            rc.compare(learners, {name: (codes, y)}, cv=2 if study.small else 10).to_frame().assign(form=form)
        )

for figure in ("accuracy", "seconds"):
    table = pd.concat(results).pivot_table(figure, ["table", "form"], "method", sort=False)
    study.table(f"packing-{figure}", table)
