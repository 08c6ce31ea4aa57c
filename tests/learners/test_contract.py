"""What every public estimator keeps: scikit-learn's conventions, and the inputs that broke other tools."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import CLASSIFIERS, RULE_LEARNERS, each_classifier, patients, python, quietly
from measured import each_kind, learner, patients_job
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import roughcut as rc

pytestmark = quietly

TRANSFORMERS = [
    rc.Discretizer(),
    rc.Discretizer(method="mdlp"),
    rc.ReductSelector(),
    rc.FuzzyRoughSelector(),
    # Real numbers never repeat, so the checks' new rows need the code for unseen values.
    rc.BooleanConverter(handle_unknown="reserve"),
]
REGRESSORS = [rc.WeightedRuleRegressor(loss=loss, random_state=0) for loss in ("squared", "gamma", "poisson")]
ESTIMATORS = [*(make() for make in CLASSIFIERS.values()), *TRANSFORMERS]
WITH_RULES = [*RULE_LEARNERS, "scorecard"]
each_rule_learner = pytest.mark.parametrize("make", [CLASSIFIERS[name] for name in WITH_RULES], ids=WITH_RULES)


def waived(estimator):
    if isinstance(estimator, rc.DominanceClassifier):
        return {"check_classifiers_classes": "the check's classes are words, which have no order"}
    reason = "the check's table has 30 inputs, and a grid of 2^30 fuzzy rules is refused"
    return (
        {"check_sample_weight_equivalence_on_dense_data": reason} if isinstance(estimator, rc.AnfisClassifier) else {}
    )


def test_no_public_estimator_is_left_out():
    public = {
        own for name in rc.__all__ if isinstance(own := getattr(rc, name), type) and issubclass(own, BaseEstimator)
    }
    assert public == {*map(type, ESTIMATORS + REGRESSORS), rc.WeightedRuleSurvival}  # See test_measured for the last.


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@parametrize_with_checks(ESTIMATORS + REGRESSORS, expected_failed_checks=waived)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda own: type(own).__name__)
def test_frames_of_every_library_agree_and_survive_pickle(estimator):
    X, y = patients(150)
    polars = pl.from_pandas(X).with_columns(pl.col("stage").cast(pl.String).cast(pl.Enum(["I", "II", "III"])))

    def output(table, labels):
        model = pickle.loads(pickle.dumps(clone(estimator).fit(table, labels)))
        return model.predict_proba(table) if hasattr(model, "predict") else list(model.get_feature_names_out())

    for table, labels in ((polars, pl.Series(y)), (pa.table(X), pa.array(y))):
        np.testing.assert_array_equal(output(table, labels), output(X, y))
    numbers = X[["age", "dose"]].set_axis(["x0", "x1"], axis=1)
    np.testing.assert_array_equal(output(numbers.to_numpy(), y.to_numpy()), output(numbers, y))


@each_kind
def test_other_targets_take_frames_of_every_library_and_work_in_a_grid_search(kind):
    job = patients_job(kind, 200)
    X, expected = job.X.drop(columns="stage"), learner(kind).fit(job.X.drop(columns="stage"), job.y)
    for convert in (pl.from_pandas, lambda own: pa.table(pd.DataFrame(own))):
        model = pickle.loads(pickle.dumps(clone(expected).fit(convert(X), convert(job.y))))
        np.testing.assert_array_equal(model.predict(convert(X)), expected.predict(X))
    search = GridSearchCV(make_pipeline(learner(kind)), {f"{type(model).__name__.lower()}__max_rules": [0, 5]}, cv=2)
    assert len(search.fit(X, job.y).best_estimator_[-1].rules_) > 0


@each_classifier
def test_pipeline_and_grid_search(make):
    X, y = patients(200)
    steps = make_pipeline(rc.ReductSelector(), rc.Discretizer().set_output(transform="pandas"), make())
    search = GridSearchCV(
        steps, {"discretizer__n_partitions": [2, 3]}, cv=2, scoring="roc_auc", error_score="raise"
    ).fit(X, y)
    assert search.best_score_ > 0.6
    assert set(search.best_estimator_[-1].feature_names_in_) <= set(X.columns)


@each_rule_learner
def test_the_seed_decides_the_model_and_not_the_threads_or_global_state(make):
    X, y = patients()
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    threads = {"n_jobs": 2} if "n_jobs" in make().get_params() else {}
    assert make().fit(X, y).rules_ == make(**threads).fit(X, y).rules_
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@each_classifier
def test_infinities(make):
    X = pd.DataFrame({"x": [-np.inf, 5.4, 9.3, np.inf] * 15})
    assert make().fit(X, [0, 0, 1, 1] * 15).predict(X[:4]).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("method", ["weighted", "scorecard", "rough-set"])
def test_missing_never_passes_for_a_low_value(method):
    X = pd.DataFrame({"x": [1.0, 2.0, np.nan, 9.0] * 20})
    model = CLASSIFIERS[method]().fit(X, ["A", "A", "B", "B"] * 20)
    assert model.predict(pd.DataFrame({"x": [np.nan, -50]})).tolist() == ["B", "A"]


@each_classifier
def test_odd_columns_and_a_row_alone(make):
    X, y = patients(150)
    X = X.assign(constant=3, nothing=np.nan, no_text=None)
    model = make().fit(X, y)
    assert not {c.name for rule in getattr(model, "rules_", ()) for c in rule.conditions} & {"nothing", "no_text"}
    new = X[:30].assign(age=np.nan, region="unheard of")
    assert np.vstack([model.predict_proba(new[at : at + 1]) for at in range(30)]) == pytest.approx(
        model.predict_proba(new), abs=1e-12
    )


@each_rule_learner
def test_tiny_scales_and_close_boundaries(make):
    for low, high in ((1e-6, 1.1e-6), (0.02, 0.0208)):
        X, y = pd.DataFrame({"x": [low, high] * 30}), [0, 1] * 30
        rules = make().fit(X, y).rules_
        cut = next(c.low or c.high for rule in rules for c in rule.conditions)
        assert low < cut < high
        assert repr(cut) in str(rules)
        assert rules.predict(X).tolist() == y


@each_classifier
def test_columns_are_matched_by_name(make):
    X, y = patients(150)
    X.columns = ["age (years)", "a<=b", "x and y", "class", "[red]", 'say "it\'s"']
    model = make().fit(X, y)
    assert list(model.feature_names_in_) == list(X.columns)
    assert np.array_equal(model.predict_proba(X.iloc[:, ::-1]), model.predict_proba(X))
    with pytest.raises(rc.RoughcutError, match="lacks the column 'a<=b'"):
        model.predict(X.drop(columns="a<=b"))
    with pytest.raises(rc.RoughcutError, match="More than one column is named 'a'"):
        make().fit(X.set_axis(list("abcdea"), axis=1), y)
    with pytest.raises(rc.RoughcutError, match="row 2 holds 'old'"):
        model.predict(X[:2].assign(**{"age (years)": [30, "old"]}))


@each_classifier
@pytest.mark.parametrize(
    "y",
    [
        ["yes", "no"],
        [True, False],
        [1, -1],
        np.array([7, 3], dtype=np.int8),
        pd.Categorical(["z", "a"], ["z", "unused", "a"]),
    ],
    ids=str,
)
def test_labels_stay_as_they_are(make, y):
    X, labels = np.arange(60.0).reshape(-1, 1), pd.Series(y).repeat(30)
    model = make().fit(X, labels)
    assert model.classes_.tolist() == sorted(y)
    assert [(type(own), own) for own in model.predict(X[[0, -1]]).tolist()] == [
        (type(own), own) for own in pd.Series(y).tolist()
    ]
    assert np.array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], model.predict(X))
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


@each_classifier
def test_weights(make):
    X, y = patients(200)
    plain = make().fit(X, y).predict_proba(X)
    assert make().fit(X, y, np.full(200, 0.001)).predict_proba(X) == pytest.approx(plain)
    assert make().fit(X, y, np.full(200, 1000)).score(X, y) > 0.75
    more = pd.concat([X, X.assign(age=500.0, region="elsewhere")])
    assert make().fit(more, pd.concat([y, y[::-1]]), np.repeat([1, 0], 200)).predict_proba(X) == pytest.approx(plain)
    assert "class_weight" not in make().get_params() or (
        make(class_weight={"ill": 20}).fit(X[:120], y[:120]).predict_proba(X)[:, 0].mean()
        > make().fit(X[:120], y[:120]).predict_proba(X)[:, 0].mean()
    )


@each_rule_learner
def test_support_and_plausibility_count_the_real_rows(make):
    X, y = patients(300)
    weights = np.random.default_rng(0).integers(1, 4, 300)
    rules = rc.rules_on(make(class_weight="balanced").fit(X, y, weights).rules_, X, y, weights)
    assert rules.support.tolist() == rules.new_support.tolist()
    assert rules.plausibility.tolist() == pytest.approx(rules.new_plausibility.tolist())
    assert rules.certain.tolist() == (rules.plausibility == 1).tolist()


@each_rule_learner
def test_dates_print_as_dates(make):
    X = pd.DataFrame({"when": pd.to_datetime(["2020-03-05", "2021-07-09", None] * 20)})
    assert " 202" in str(make().fit(X, ["early", "late", "late"] * 20).rules_.to_frame().conditions)


@each_classifier
def test_what_is_left_out_gets_a_note(make):
    X, y = patients(60)
    with pytest.warns(rc.RoughcutWarning) as notes:
        make().fit(
            X.assign(name=[f"n{at}" for at in range(60)], patient_id=np.argsort(y.to_numpy())), y.mask(y.index < 2)
        )
    assert all(any(word in str(own.message) for own in notes) for word in ("2 rows", "'name'", "'patient_id'"))


def test_models_open_in_a_new_process_without_numba_or_scikit_learn(tmp_path):
    X, y = patients(200)
    X.to_pickle(tmp_path / "X")
    for name in WITH_RULES:
        model = CLASSIFIERS[name]().fit(X, (y == "ill").to_numpy().astype(np.int32))
        model.rules_.save(tmp_path / f"{name}.json")
        (tmp_path / f"{name}.pickle").write_bytes(pickle.dumps((model.rules_, model.predict_proba(X))))
    printed, _ = python(f"""
import pathlib, sys, pandas as pd, roughcut as rc
folder = pathlib.Path({str(tmp_path)!r})
for path in folder.glob("*.json"):
    loaded, (rules, probabilities) = rc.RuleSet.load(path), pd.read_pickle(path.with_suffix(".pickle"))
    found = loaded.predict_proba(pd.read_pickle(folder / "X"))
    print(loaded == rules, str(loaded) == str(rules), (found == probabilities).all())
print(not {{"numba", "sklearn"}} & set(sys.modules))
""")
    assert printed.split() == ["True"] * (3 * len(WITH_RULES) + 1)


@each_classifier
def test_whole_numbers_as_column_labels_are_names(make):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 4)))
    for own in (X, X.drop(columns=0)):
        model = make().fit(own, X[1] > 0)
        assert np.array_equal(model.predict_proba(own.iloc[:, ::-1]), model.predict_proba(own))
    assert rc.DecisionTable(X.drop(columns=0) > 0, X[1] > 0).reduct() == [1]


@each_classifier
def test_labels_of_any_type_and_a_class_of_no_weight(make):
    X = np.arange(60.0).reshape(-1, 1)
    ranges = pd.Series(pd.cut(X[:, 0], 2))
    model = make().fit(X, ranges)
    assert (model.predict(X[:1])[0], model.score(X[:9], ranges[:9])) == (ranges[0], 1)
    y = (X[:, 0] > 20) * 1
    emptied = make().fit(X, np.append(y[:-1], 2), np.arange(60) < 59)
    assert emptied.predict_proba(X) == pytest.approx(make().fit(X[:-1], y[:-1]).predict_proba(X))
