import numpy as np
import pandas as pd
import pytest
from helpers import RULE_LEARNERS, patients, quietly, reference
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

import roughcut as rc
from roughcut.evaluation.metrics import auc_and_influence


@quietly
@pytest.mark.parametrize("method", RULE_LEARNERS)
def test_noise_is_reported_as_noise(method):
    rng = np.random.default_rng(0)
    results = [rc.evaluate(RULE_LEARNERS[method](), rng.random((300, 5)), rng.integers(0, 2, 300)) for _ in range(8)]
    assert 0.46 <= np.mean([result.auc for result in results]) <= 0.54
    assert sum("no better than chance" in str(result) for result in results) >= 6


@pytest.mark.parametrize("n_classes", [2, 3])
def test_figures_agree_with_scikit_learn(n_classes):
    X, y = patients(300, n_classes=n_classes)
    model, folds = rc.WeightedRuleClassifier(random_state=0), StratifiedKFold(5, shuffle=True, random_state=0)
    result = rc.evaluate(model, X, y, time=False)
    assert result.fold_aucs == pytest.approx(cross_val_score(model, X, y, cv=folds, scoring="roc_auc_ovr"))
    assert result.confusion.to_numpy().tolist() == metrics.confusion_matrix(result.y, result.predicted).tolist()
    assert result.log_loss == pytest.approx(metrics.log_loss(result.y, result.probabilities))
    recalls = metrics.recall_score(result.y, result.predicted, average=None)
    assert result.sensitivity == pytest.approx(
        recalls.mean() if n_classes > 2 else recalls[result.classes.index(result.positive)]
    )
    false_alarms, found, _ = metrics.roc_curve(result.y == 0, result.probabilities[:, 0], drop_intermediate=False)
    assert (
        pytest.approx(np.array([1 - false_alarms, found]))
        == result.roc_of(result.classes[0])[["specificity", "sensitivity"]].to_numpy().T
    )
    assert result.fold_aucs == rc.evaluate(model, X, y, time=False, n_jobs=2).fold_aucs


def test_the_standard_error_matches_the_spread_over_new_samples():
    rng, aucs, errors = np.random.default_rng(0), [], []
    for _ in range(300):
        y, weights = rng.random(200) < 0.3, rng.uniform(1, 3, 200)
        scores = (y + rng.normal(0, 1, 200)).round(1)
        auc, influence = auc_and_influence(np.column_stack([-scores, scores]), y.astype(int), weights)
        aucs.append(auc)
        errors.append(np.sqrt((influence**2).sum()))
    assert auc == pytest.approx(metrics.roc_auc_score(y, scores, sample_weight=weights))
    assert np.mean(errors) == pytest.approx(np.std(aucs), rel=0.12)


@pytest.mark.parametrize(
    "model",
    [
        rc.RoughSetClassifier(random_state=0),
        rc.WeightedRuleClassifier(random_state=0),
        make_pipeline(rc.Discretizer(method="auto", random_state=0), rc.MLEM2Classifier()),
    ],
    ids=["rough-set", "weighted", "pipeline"],
)
def test_repeated_units_flatter_only_without_groups(model):
    groups, aucs = np.repeat(np.arange(80), 12), []
    # One table of 80 units can reach 0.65 by chance, so take the mean of several.
    for rng in map(np.random.default_rng, range(4)):
        X, y = rng.random((80, 3))[groups], rng.integers(0, 2, 80)[groups]
        grouped = rc.evaluate(model, X, y, groups=groups, copies=False)
        assert (pd.Series(grouped.folds).groupby(grouped.groups).nunique() == 1).all()
        aucs.append(grouped.auc)
    assert np.mean(aucs) < 0.58
    assert rc.evaluate(model, X, y, copies=False).auc > 0.8


def test_a_rare_class_gets_a_useful_operating_point():
    rng = np.random.default_rng(0)
    X = rng.random((4000, 2))
    y, model = rng.random(4000) < np.where(X[:, 0] > 0.75, 0.17, 0.01), rc.RoughSetClassifier(random_state=0)
    plain, auto = rc.evaluate(model, X, y), rc.evaluate(model, X, y, threshold="auto")
    assert plain.sensitivity < 0.1
    assert "A threshold of 0.05" in str(plain) or "A threshold of 0.04" in str(plain)
    assert min(plain.rare_class_point.sensitivity, auto.sensitivity, auto.specificity) > 0.7


def test_other_estimators_and_small_tables():
    X, y = np.arange(12.0).reshape(-1, 1), [0] * 9 + [1] * 3
    with pytest.warns(rc.RoughcutWarning, match="Used 3 folds"):
        result = rc.evaluate(LogisticRegression(), X, y, threshold=0.1)
    assert (result.auc, result.sensitivity, result.auc_interval[0] < 0.9) == (1, 1, True)
    with pytest.raises(rc.RoughcutError, match="only one class"):
        rc.evaluate(LogisticRegression(), X, [0] * 12)


@pytest.mark.parametrize(("method", "floor"), [("rough-set", 0.76), ("weighted", 0.78)])
def test_the_disputes_by_pair(method, floor):
    frame = rc.read_table(reference("data", "mid", "dyads-1885-1991.csv")).query("year >= 1946")
    assert (
        rc.evaluate(RULE_LEARNERS[method](), frame.iloc[:, 3:-1], frame.dispute, groups=frame.iloc[:, :2]).auc >= floor
    )


def test_repeated_folds_add_no_evidence():
    rng = np.random.default_rng(0)
    X, y = rng.random((150, 4)), rng.integers(0, 2, 150)
    once, often = (
        rc.evaluate(LogisticRegression(), X, y, cv=RepeatedStratifiedKFold(n_repeats=n, random_state=0))
        for n in (1, 10)
    )
    assert often.auc_se > 0.7 * once.auc_se
    assert often.confusion.to_numpy().sum() == pytest.approx(150)


def test_another_positive_class_scores_the_same_model():
    X, y = patients(200)
    model = rc.WeightedRuleClassifier(monotone={"age": "up"}, positive="ill", threshold=0.2501, random_state=0)
    own, turned = rc.evaluate(model, X, y), rc.evaluate(model, X, y, positive="well")
    assert (turned.auc, turned.accuracy, turned.sensitivity) == pytest.approx((own.auc, own.accuracy, own.specificity))


def test_a_search_over_settings_keeps_groups_whole_and_a_fold_may_lack_a_class():
    X, y = patients(120)
    search = GridSearchCV(rc.MLEM2Classifier(), {"min_strength": [0, 3]}, cv=2)
    # scikit-learn warns, which fails this test, where a splitter ignores the groups.
    assert (
        rc.evaluate(search, X[["age", "smoker"]].assign(n=np.arange(120.0) / 7), y, groups=X.index % 12, cv=2).auc > 0.5
    )
    assert rc.evaluate(
        rc.WeightedRuleClassifier(class_weight={"odd": 3}), X, y.mask(y.index == 0, "odd")
    ).confusion.shape == (3, 3)
