"""`compare_scores`: a study of scores that were made elsewhere."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aucopt.analysis.results import judged, load_results, results_of
from aucopt.api.study import Study
from aucopt.config.compose import compose
from aucopt.core.cautions import Warnings
from aucopt.core.errors import InputError, check_integer, listing
from aucopt.data.datasets.scores import scored_tables
from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.records.requests import save_judging
from aucopt.records.store import Store
from aucopt.running.existing_scores import runs_from


def compare_scores(
    long: Any,
    *,
    baseline: str | None = None,
    n_train: int | None = None,
    positive: object = None,
    ordered: bool | Sequence[Any] | None = None,
    multi_class: str | None = None,
    horizon: float | None = None,
    metric: str | Mapping[str, Any] | Metric | None = None,
    max_fpr: float | None = None,
    margin: float | None = None,
    also: Any = None,
    folder: str | os.PathLike[str] | None = None,
) -> Study:
    """Give scores made elsewhere the tests, figures and report of a study. Nothing is fitted.

    Parameters
    ----------
    long : DataFrame
        As from `Study.scores`: the columns objective, row, label and score, and optionally dataset,
        seed, fold, part, weight, group, segment, period, within and event. All methods score the
        same test rows. With many classes or labels, each has a line, named in the column output,
        whose label is 1, 0 or missing.
    baseline : str, optional
        By default "logistic", "ridge" or "cox", as the target suggests, or else the first method.
    n_train : int, optional
        The training rows of a split that lists none, which the test needs to allow for overlap. By
        default, they are the table's other rows.
    positive, ordered, horizon : optional
        As for `table_from_frame`.
    multi_class : {"ovr", "ovo"}, optional
        The outputs are classes. By default they are labels, which gives the figures of "ovr".
    metric, max_fpr, margin, also : optional
        As for `compare`.
    folder : path, optional
        Store the runs there.

    Returns
    -------
    Study

    Examples
    --------
    >>> y = np.arange(40) % 2
    >>> old = pd.DataFrame({"objective": "old", "row": range(40), "label": y, "score": range(40)})
    >>> new = old.assign(objective="new", score=old["score"] + 30 * y)
    >>> compare_scores(pd.concat([old, new])).summary()["verdict"].tolist()
    ['better', 'baseline']
    """
    if n_train is not None:
        check_integer("n_train", n_train, 1)
    roles = {"positive": positive, "ordered": ordered, "multi_class": multi_class}
    tables = list(scored_tables(long, horizon=horizon, **roles))
    names = list(dict.fromkeys(name for table in tables for name in table.methods))
    if baseline is not None and baseline not in names:
        raise InputError(f"There is no method {baseline!r}. Choose from {listing(names, 40)}.")
    place = None if folder is None else Path(folder).expanduser()
    stored_as = "parquet" if place is None else "csv"
    given = {"study": "scores", "scores_format": stored_as}
    settings = compose(given if baseline is None else given | {"baseline": baseline})
    runs = [run for table in tables for run in runs_from(table, n_train, settings)]
    results = results_of(runs, "scores", replace(settings.judging, objectives=tuple(names)), AUC)
    if metric is None and horizon is not None:
        metric = "auc_at"
    results = judged(results, metric, margin=margin, also=also, max_fpr=max_fpr)
    if place is not None:
        save_judging(place, results.judging)
        for run in runs:
            Store(place).save(run)
        results = load_results(place, results.metric, also)
    study = Study(results, place)
    Warnings().give(study._cautions())
    return study
