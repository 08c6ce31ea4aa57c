"""The scikit-learn estimators, each beside its algorithm."""
