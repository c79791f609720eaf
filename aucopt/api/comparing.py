"""`compare` and `load_study`, the Python functions that run a study or open a stored one."""

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from aucopt.analysis.results import Results, load_results, results_of
from aucopt.api.argument_names import as_arguments, errors_naming_arguments
from aucopt.api.call_text import call_text
from aucopt.api.study import Study
from aucopt.config.arguments import jobs_of
from aucopt.config.compose import check_n_jobs
from aucopt.core.cautions import Warnings
from aucopt.core.errors import InputError, listing
from aucopt.figures.runs import histogram
from aucopt.metrics.metric import Metric
from aucopt.records.run import Run
from aucopt.running.request import Request
from aucopt.running.storing import judging_of
from aucopt.running.study import plan_study, run_study

_TEN_SEEDS = range(10)


def compare(
    data: Any,
    methods: Any = None,
    *,
    target: str | list[str] | None = None,
    test: Any = None,
    split: Any = None,
    features: Any = None,
    seeds: Iterable[int] = _TEN_SEEDS,
    tune: bool | None = None,
    tuning: Mapping[str, int] | None = None,
    grids: Mapping[str, Mapping[str, Any]] | None = None,
    baseline: str | None = None,
    metric: str | Mapping[str, Any] | Metric | None = None,
    max_fpr: float | None = None,
    margin: float | None = None,
    also: Any = None,
    train_rows: Iterable[int] | None = None,
    n_jobs: int | None = None,
    folder: str | os.PathLike[str] | None = None,
    version: str | int | Mapping[str, str | int] | None = None,
    progress: bool = True,
    **options: Any,
) -> Study:
    """Fit methods to the same splits of one or more tables, and test each against a baseline.

    Whatever is left out has the command line's default, from ``conf/``.

    Parameters
    ----------
    data : DataFrame, (X, y), Table, bundled name or path; or a list, or a dict by label, of these
        X is an array or a sparse matrix, beside which `group` and the like may be arrays too.
    methods : list, or dict by label, optional
        Each is an objective's name, a dict such as ``{"name": "pairwise_hinge", "l2": 0.1}``, or a
        scikit-learn estimator or pipeline. The default is that of ``experiment=compare``, for the
        table's kind of target. An empty list compares existing `scores` alone. ``{"method":
        pipeline, "features": "raw"}`` hands a method the table's own columns.
    target : str or list of str, optional
        The column to predict, for a DataFrame or a file.
    test : DataFrame, (X, y) or path, optional
        A separate test set, in the form of `data`. Each seed then fits to all of `data`. A role
        that is an array has a value for each row of `data`, and then of `test`.
    split : str, dict or scikit-learn splitter, optional
        By default a random holdout or, with `time`, the latest rows.
        Such as ``"kfold"``, ``{"name": "time", "at": "2024-01-01"}`` or ``{"name": "column",
        "column": "fold"}``. A splitter gets `group`, and its folds are used once.
    features : str, dict or transformer, or a list of these, default "standard"
    seeds : iterable of int, default range(10)
    tune : bool, default False
        Choose each method's settings from its grid, on the training rows.
    tuning : dict, optional
        The number of inner `folds`, and the most `candidates` to try. By default a grid is tried
        whole.
    grids : dict, optional
        A grid for each label, in place of its default grid. Keys may be nested, as in
        ``"svc__C"``. An empty grid leaves a method untuned on purpose.
    baseline : str, optional
        A label or an existing score. By default "logistic" ("ridge" for an ordered target, "cox"
        for censored times) if it is there, or else the first.
    metric : str, dict or Metric, optional
        A name, or a dict such as ``{"name": "ndcg", "k": 10}``. By default "auc", or with a
        `horizon` "auc_at".
    max_fpr : float, default 0.1
        The false-positive rate of "recall_at_fpr", and where partial AUC ends.
    also : list, optional
        Further metrics, which are reported beside it and tune nothing.
    train_rows : list of int, optional
        Repeat the comparison with so many training rows, for a curve of each gain against them.
    margin : float, default 0.005
        A method whose interval lies this close to the baseline is equivalent to it.
    n_jobs : int, optional
        Worker processes; −1 uses every core.
    folder : path, optional
        Store the runs there, and reuse those that are there. Otherwise nothing is written.
    version : str or dict by label, optional
        Runs that rest on your own code or objects are fitted again on each call, unless you vouch
        for them with a version. Change it when they change.
    progress : bool, default True
    **options
        Those of `table_from_frame`, such as `positive`, `within`, `ordered` and `event`; and the
        settings `overwrite`, `review`, `trace_auc`, `histogram`, `scores_format` and `scores_rows`.

    Returns
    -------
    Study
        Whatever the report would warn of is a warning here too. A run that fails gives a warning
        and a row in `Study.runs`. If all fail, that raises.

    Examples
    --------
    >>> study = compare("iris", ["logistic", "pairwise_hinge"], seeds=range(3), progress=False)
    >>> study.summary().set_index("objective").loc["pairwise_hinge", "verdict"]
    'not detectable'
    """
    from tqdm import tqdm

    check_n_jobs(n_jobs)
    named = {
        "target": target,
        "split": split,
        "features": features,
        "seeds": _listed_seeds(seeds, split),
        "tune": tune,
        "tuning": tuning,
        "grids": grids,
        "baseline": baseline,
        "metric": metric,
        "max_fpr": max_fpr,
        "margin": margin,
        "version": version,
        "test": test,
        "also": also,
        "train_rows": list(train_rows) if isinstance(train_rows, Iterable) else train_rows,
    }
    given = {key: value for key, value in (named | options).items() if value is not None}
    place = None if folder is None else Path(folder).expanduser()
    command = call_text(data, methods, given | ({} if folder is None else {"folder": place}))
    request = Request(command, histogram, stores=place is not None, keeps_models=True)
    with errors_naming_arguments():
        plan = plan_study(jobs_of(data, methods, given, place), request)
    said = Warnings()
    said.give(map(as_arguments, plan.notes))
    outcomes = []
    total = len(plan.all_settings)
    with closing(run_study(plan, request, n_jobs)) as finishing:  # An interrupt ends the workers.
        for outcome in tqdm(finishing, total=total, unit="run", disable=not progress, leave=False):
            outcomes.append(outcome)
            said.give(map(as_arguments, outcome.run.record.warnings))
    runs, first = [outcome.run for outcome in outcomes], plan.all_settings[0]
    _tell_of_faults(runs)
    if place is None:
        results = results_of(runs, first.study, judging_of(plan.all_settings, request), first.judge)
        results.also = first.further_metrics
    else:
        results = _with_live_models(load_results(place, first.judge, also), runs)
    study = Study(results, place, {outcome.run.record.id: outcome.settings for outcome in outcomes})
    said.give(map(as_arguments, study._cautions()))
    return study


def _listed_seeds(seeds: Any, split: Any) -> Any:
    """Return the seeds that `compare` was given as a list or range.

    If the user supplied the folds, the default is seed 0 alone, since those folds are used once.
    """
    has_folds = hasattr(split, "get_n_splits") or (isinstance(split, Mapping) and "column" in split)
    if has_folds and seeds is _TEN_SEEDS:
        return [0]
    if isinstance(seeds, Iterable) and not isinstance(seeds, range | str):
        return list(seeds)
    return seeds


def _tell_of_faults(runs: list[Run]) -> None:
    """Warn once of each fault that failed a run, or raise if every run failed."""
    failed = [run.record for run in runs if not run.record.ok]
    if len(failed) == len(runs):
        raise InputError(as_arguments(f"{failed[0].objective}: {failed[0].error}"))
    for error in dict.fromkeys(record.error for record in failed):
        names = [record.objective for record in failed if record.error == error]
        text = f"{len(names)} run(s) of {listing(dict.fromkeys(names))} failed: {error}"
        warnings.warn(as_arguments(text), stacklevel=3)


def _with_live_models(results: Results, fitted: list[Run]) -> Results:
    """Attach the models that were just fitted in memory to the same runs as read from disk."""
    by_folder = {run.folder: run for run in fitted}
    for run in results.runs:
        if same := by_folder.get(run.folder):
            run.live, run.point = same.live, same.point
    return results


def load_study(folder: str | os.PathLike[str], **judging: Any) -> Study:
    """Open a stored study, from Python or from the command line.

    Parameters
    ----------
    folder : path
        Such as ``results/credit``.
    **judging
        As for `Study.judged_by`; nothing is fitted again.

    Returns
    -------
    Study

    Examples
    --------
    >>> _ = compare("iris", ["logistic"], seeds=[0, 1], folder="stored", progress=False)
    >>> load_study("stored", metric="partial_auc").summary()["metric"].tolist()
    ['partial_auc']
    """
    place = Path(folder).expanduser()
    own = judging.get("metric")
    results = load_results(place, own if isinstance(own, Metric) else None, judging.get("also"))
    study = Study(results, place)._judged_by(**judging)
    failures = [
        f"{f.method} on {f.panel} failed: {f.run.record.error}" for f in study._results.failures
    ]
    Warnings().give(map(as_arguments, failures + study._cautions()))
    return study
