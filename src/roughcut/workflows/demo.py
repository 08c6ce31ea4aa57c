"""A first look at the product, on a table that comes with scikit-learn."""

from sklearn.datasets import load_breast_cancer

from roughcut.evaluation import evaluate
from roughcut.learners.methods import make_learner
from roughcut.report.terminal import demo_text


def demonstration() -> str:
    """The rules of the two main methods, and their scores."""
    tumours = load_breast_cancer(as_frame=True)
    X, y = tumours.data, tumours.target.map(dict(enumerate(tumours.target_names))).rename("diagnosis")
    learners = [make_learner(method, {"max_rules": 6, "random_state": 0}, {}) for method in ("rough-set", "weighted")]
    source = "Wisconsin breast cancer data (Wolberg, Street and Mangasarian)"
    return demo_text(source, [(learner.fit(X, y).rules_, evaluate(learner, X, y, cv=5)) for learner in learners])
