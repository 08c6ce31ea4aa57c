"""Several methods on several tables, on the same folds."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import pandas as pd

import roughcut.evaluation.comparison_text as text
from roughcut._core.arrays import Array
from roughcut._core.distribution import as_finished, on_scheduler
from roughcut._core.errors import RoughcutError, check_choice, check_count, note
from roughcut._core.text import counted
from roughcut._core.version import __version__
from roughcut.evaluation.checkpoint import Checkpoint
from roughcut.evaluation.compared import as_model, kind_for, named, unpacked
from roughcut.evaluation.fold_plan import plan_folds
from roughcut.evaluation.measures import AUC, Measure, measure_of
from roughcut.evaluation.result import Evaluation
from roughcut.evaluation.sections import Section, as_html, as_text
from roughcut.evaluation.significance import Friedman, friedman_test, pairwise_wilcoxon
from roughcut.evaluation.trial import FoldResult, Trial
from roughcut.evaluation.trials import trial_of
from roughcut.evaluation.validated import Validated
from roughcut.evaluation.wrappers import guards_of
from roughcut.table import Table
from roughcut.table.guards import Guards

_SIZES = {"rules": "n_rules", "conditions": "n_conditions", "seconds": "seconds"}

Pair = tuple[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The scores of several methods on several tables, as `compare` gives them.

    ``print`` shows each table's figures with the best method marked, the tests of whether the methods differ, and a
    summary in words.

    Parameters
    ----------
    tables : list of str
        The tables' names.
    methods : list of str
        The methods' names.
    results : dict of {(str, str): Evaluation}
        The evaluation of each pair (table, method) that ran.
    errors : dict of {(str, str): str}
        The message of each pair that failed.
    measure : Measure
        The headline score, such as the AUC, which the tests use. It has a `key` and a `name`.
    """

    tables: list[str]
    methods: list[str]
    results: dict[Pair, Validated]
    errors: dict[Pair, str]
    measure: Measure = AUC

    def __str__(self) -> str:
        return as_text(self._sections())

    def __repr__(self) -> str:
        failed = f", {counted(len(self.errors), 'failure')}" if self.errors else ""
        return f"<Comparison: {counted(len(self.methods), 'method')} on {counted(len(self.tables), 'table')}{failed}>"

    def _repr_html_(self) -> str:
        return as_html(self._sections())

    def to_frame(self) -> pd.DataFrame:
        """Give all figures, with a row for each table and method.

        Returns
        -------
        DataFrame
            The `table`, `method`, `auc`, `auc_se`, `accuracy`, `coverage` (the share of rows that some rule answers),
            mean numbers of `rules` and `conditions`, mean `seconds` of one fit, and any `error`. Other targets
            have their own scores, such as `r2`, `r2_se` and `rmse`, before the `rules`. Ordered classes add `mae`.
        """
        pairs = [(table, method) for table in self.tables for method in self.methods]
        figures = {
            name: [getattr(self.results.get(pair), source, None) for pair in pairs]
            for name, source in self._figures().items()
        }
        names = pd.DataFrame(pairs, columns=["table", "method"])
        return names.join(pd.DataFrame(figures, dtype=float)).assign(
            error=pd.Series([self.errors.get(pair) for pair in pairs])
        )

    def scores(self, figure: str | None = None) -> pd.DataFrame:
        """Give one figure, with a row for each table and a column for each method.

        Parameters
        ----------
        figure : str, default=None
            A column of `to_frame`, such as "auc", "rules" or "seconds". By default, the headline score.

        Returns
        -------
        DataFrame of shape (n_tables, n_methods)
            The figure, or NaN where a method failed or has no such figure.
        """
        figure = figure or self.measure.key
        check_choice("figure", figure, self._figures())
        return self.to_frame().pivot(index="table", columns="method", values=figure).loc[self.tables, self.methods]

    def wilcoxon(self, figure: str | None = None) -> pd.DataFrame:
        """Test each pair of methods with Wilcoxon's signed-rank test.

        Each table is one observation, so it takes six tables to reach 5%.

        Parameters
        ----------
        figure : str, default=None
            A column of `to_frame`, such as "auc", "rules" or "seconds". By default, the headline score.

        Returns
        -------
        DataFrame
            For each `first` and `second` method: the `tables` that both have, the first's `wins`, `losses` and mean
            `difference`, the `p` value, and `p_holm`, which allows for the number of pairs.
        """
        return pairwise_wilcoxon(self.scores(figure))

    def friedman(self, figure: str | None = None) -> Friedman:
        """Test all methods at once with Friedman's test, and then each pair with Nemenyi's.

        It needs three methods and two tables. Methods that failed on every table are left out, and then the tables
        on which some other method failed.

        Parameters
        ----------
        figure : str, default=None
            A column of `to_frame`, such as "auc", "rules" or "seconds". By default, the headline score.

        Returns
        -------
        Friedman
            See `friedman_test`.
        """
        return friedman_test(self.scores(figure).dropna(axis=1, how="all"))

    def tests(self) -> tuple[pd.DataFrame | None, Friedman | None]:
        """Run both tests on the headline scores, where there are enough tables and methods.

        Returns
        -------
        wilcoxon : DataFrame or None
            What `wilcoxon` gives.
        friedman : Friedman or None
            What `friedman` gives.
        """
        friedman = None
        with suppress(RoughcutError):
            friedman = self.friedman()
        return self.wilcoxon() if len(self.tables) > 1 and len(self.methods) > 1 else None, friedman

    def to_dict(self) -> dict[str, Any]:
        """Give the figures and the tests as plain values.

        Returns
        -------
        dict
            The `results` as in `to_frame`, how each table's `folds` were made, and `wilcoxon` and `friedman`.
        """
        wilcoxon, friedman = self.tests()
        return {
            "results": self.to_frame().to_dict("records"),
            "folds": {
                table: {"validation": result.validation, "reasons": list(result.reasons)}
                for (table, _), result in self.results.items()
            },
            "wilcoxon": None if wilcoxon is None else wilcoxon.to_dict("records"),
            "friedman": friedman and vars(friedman) | {"mean_ranks": friedman.mean_ranks.to_dict()},
        }

    def _figures(self) -> dict[str, str]:
        """The attribute of an evaluation that each column holds."""
        key, shown = self.measure.key, ("accuracy", "coverage") if self.measure == AUC else self.measure.companions
        if any(getattr(result, "ranks", None) is not None for result in self.results.values()):
            shown = ("mae", *shown)
        return {key: "score", f"{key}_se": "score_se"} | {name: name for name in shown} | _SIZES

    def _sections(self) -> Iterator[Section]:
        frame, scores = self.to_frame(), self.scores()
        for table in self.tables:
            failures = [f"{methods} failed: {error}" for methods, error in text.failures(self.errors, table)]
            # All methods share a table's folds, and so the reasons for them.
            reasons = next((result.reasons for (own, _), result in self.results.items() if own == table), ())
            rows = text.comparison_rows(frame[frame["table"] == table])
            if any(marks := text.best_marks(scores.T[table])):
                rows = [[name, mark, *cells] for (name, *cells), mark in zip(rows, ["", *marks], strict=True)]
            yield Section(title=table, rows=rows, remarks=[*failures, *reasons])
        wilcoxon, friedman = self.tests()
        if wilcoxon is not None and wilcoxon["tables"].any():
            rows = text.wilcoxon_rows(wilcoxon, self.measure)
            yield Section(title=f"{text.wilcoxon_title(self.measure)}:", rows=rows, left=(0, 1))
        if sentences := text.friedman_sentences(friedman, scores):
            yield Section(remarks=sentences)
        if few_tables := text.few_tables(scores):
            yield Section(remarks=[few_tables])
        if len(self.methods) > 1:
            yield Section(remarks=text.summary_sentences(frame, scores, self.measure, wilcoxon, friedman))


def compare(
    models: Mapping[str, Any] | Iterable[Any],
    tables: Mapping[str, Any] | Iterable[Any],
    *,
    loss: str | None = None,
    exposure: str | None = None,
    cv: Any = 5,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    keep_checkpoint: bool = True,
    keep_columns: Iterable[Any] = (),
    keep_classes: Any = False,
    copies: bool | None = None,
) -> Comparison:
    """Cross-validate each model on each table, with the same folds for all models.

    A pair of table and model that fails is reported in the result, and the rest go on. A column or class that one model
    is told to keep is kept for all. If one model leaves out the classes of under five cases, all do.

    Parameters
    ----------
    models : list or dict
        Scikit-learn estimators or names of methods. The keys of a dict are the names to show. The methods are those of
        ``roughcut compare``, such as "weighted", "mlem2", "rough-set:mdlp", "tree", "logistic" and "boosting".
        For a number, a count or a time, they are "weighted", "tree", "linear" and "boosting".
    tables : list or dict
        Each is ``(X, y)``, ``(X, y, groups)``, or a frame whose ``attrs["target"]`` names its target column. The keys
        of a dict are the names to show.
    loss : {"squared", "gamma", "poisson"}, default=None
        Says that the targets are numbers, or counts. By default the models tell, or else the targets do: two columns
        are a time and an event, and a measurement is a number. All tables must have the same kind.
    exposure : str, default=None
        For counts, the column of each table that holds the exposure. It is then no attribute.
    cv : int, splitter or list of (train, test), default=5
        The folds, or their number.
    random_state : int, default=0
        The seed of the folds, and of the methods that are given by name.
    n_jobs : int, default=None
        The number of processes: one by default, and one for each core with -1. The scores do not depend on it.
    scheduler : str, default=None
        The address of a Dask scheduler, whose workers then run the folds.
    checkpoint : str or path, default=None
        A folder in which each finished fold is kept. The same call then resumes where it was interrupted.
    keep_checkpoint : bool, default=True
        Whether those files stay once the comparison is complete.
    keep_columns : list of str, default=()
        Columns to use even if they look like an identifier, a counter or the label of a unit.
    keep_classes : bool or list, default=False
        Whether to learn a class of a handful of rows, which is otherwise left out. A list names the classes to keep.
    copies : bool, default=None
        Whether equal rows are copies of one case, or different cases. By default this is told from the table.

    Returns
    -------
    Comparison
        The evaluations, the failures and the tests.

    Examples
    --------
    >>> import roughcut as rc
    >>> X, y = {"age": [20, 25, 30, 35, 40, 60, 65, 70, 75, 80]}, ["well"] * 5 + ["ill"] * 5
    >>> found = rc.compare(["tree", "logistic"], {"patients": (X, y)})
    >>> found
    <Comparison: 2 methods on 1 table>
    >>> found.scores().loc["patients"].to_dict()
    {'tree': 1.0, 'logistic': 1.0}
    """
    given = named(models, lambda at, model: model if isinstance(model, str) else type(model).__name__)
    named_tables = {
        name: unpacked(name, own, exposure) for name, own in named(tables, lambda at, _: f"table {at}").items()
    }
    kind = kind_for(given.values(), named_tables, loss, exposure is not None)
    named_models = {name: as_model(model, random_state, kind) for name, model in given.items()}
    if isinstance(cv, int):
        check_count("The number of folds", cv, 2)
    store = None if checkpoint is None else Checkpoint(checkpoint)
    trials, errors = dict[Pair, Trial](), dict[Pair, str]()
    for name, (X, y, groups) in named_tables.items():
        try:
            typed = Table.of(X)
            own = [name for name in keep_columns if name in typed.names]
            guards = Guards(keep_columns=own, keep_classes=keep_classes, copies=copies)
            for model in named_models.values():
                theirs = guards_of(model, typed)
                hides = guards.hides_rare_classes or theirs.hides_rare_classes  # So each scores as it does in `fit`.
                guards = replace(guards.joined(theirs), hides_rare_classes=hides)
            plan = plan_folds(guards.cases(typed, y, None, groups, kind=kind), cv, random_state)
            trials |= {(name, method): trial_of(model, X, plan) for method, model in named_models.items()}
        except RoughcutError as error:
            errors |= {(name, method): str(error) for method in named_models}
    jobs = {
        (pair, at): partial(_attempt, trial, *split)
        for pair, trial in trials.items()
        for at, split in enumerate(trial.plan.splits)
    }
    keys = _keys(trials) if store else {}
    done: dict[tuple[Pair, int], FoldResult | str] = {
        job: fold for job, key in keys.items() if store and (fold := store.get(key))
    }
    if done:
        note(f"Resumed with {counted(len(done), 'fold')} of {len(jobs):,} already finished.")
    waiting = [job for job in jobs if job not in done]
    with on_scheduler(scheduler):
        for at, outcome in as_finished(
            [jobs[job] for job in waiting], -1 if scheduler else n_jobs, "comparing, folds", "processes"
        ):
            done[waiting[at]] = outcome
            if store and isinstance(outcome, FoldResult):
                store.put(keys[waiting[at]], outcome)
    results = {}
    for pair, trial in trials.items():
        outcomes = [done[pair, at] for at in range(len(trial.plan.splits))]
        if failure := next((outcome for outcome in outcomes if isinstance(outcome, str)), None):
            errors[pair] = failure
        else:
            results[pair] = trial.pool([own for own in outcomes if isinstance(own, FoldResult)])
    if store and not keep_checkpoint:
        for key in keys.values():
            store.remove(key)
    return Comparison(list(named_tables), list(named_models), _sharing_orders(results), errors, measure_of(kind))


def _sharing_orders(results: dict[Pair, Validated]) -> dict[Pair, Validated]:
    """If one method takes a table's classes as ordered, all are scored by that order."""
    of_classes = {pair: own for pair, own in results.items() if isinstance(own, Evaluation)}
    ranks = {table: own.ranks for (table, _), own in of_classes.items() if own.ranks is not None}
    return results | {pair: replace(own, ranks=ranks[pair[0]]) for pair, own in of_classes.items() if pair[0] in ranks}


def _attempt(trial: Trial, train: Array, test: Array) -> FoldResult | str:
    try:
        # One thread each, so that times are comparable and do not depend on how the folds are spread.
        with warnings.catch_warnings(action="ignore"), _native_pools().limit(limits=1):
            return trial.run(train, test)
    except Exception as error:
        return " ".join(
            (str(error) if isinstance(error, RoughcutError) else f"{type(error).__name__}: {error}").split()
        )


@cache
def _native_pools() -> Any:
    import sklearn.ensemble  # noqa: F401  Loads the OpenMP library, which the controller must find.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _keys(trials: Mapping[Pair, Trial]) -> dict[tuple[Pair, int], str]:
    import joblib

    keys: dict[tuple[Pair, int], str] = {}
    for pair, trial in trials.items():
        cases = trial.plan.cases
        columns = [(repr(column.attribute), column.values, repr(column.levels), column.marks) for column in cases.table]
        whole = joblib.hash((__version__, joblib.hash(trial.model), columns, cases.y, repr(cases.target), cases.groups))
        keys |= {(pair, at): str(joblib.hash((whole, split))) for at, split in enumerate(trial.plan.splits)}
    return keys
