"""`compare_scores`: a study of scores that were made elsewhere."""

import inspect
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aucopt.analysis.results import judged, load_results, results_of
from aucopt.api.study import Study
from aucopt.config.compose import compose
from aucopt.core.cautions import Warnings
from aucopt.core.errors import InputError, check_integer, check_keys, listing
from aucopt.data.datasets.score_arrays import scored_arrays
from aucopt.data.datasets.scored_table import LabelOptions, ScoredTable
from aucopt.data.datasets.scores import scored_tables
from aucopt.data.datasets.two_columns import with_two_logits_normalised
from aucopt.data.readers.dataframes import is_frame
from aucopt.data.readers.source import refuse_file_of_arrays
from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.records.requests import save_judging
from aucopt.records.store import Store
from aucopt.running.given_runs import runs_from


def compare_scores(
    scores: Any,
    y: Any = None,
    *,
    group: Any = None,
    weight: Any = None,
    within: Any = None,
    event: Any = None,
    segment: Any = None,
    baseline: str | None = None,
    n_train: int | None = None,
    positive: object = None,
    ordered: bool | Sequence[Any] | None = None,
    multi_class: str | None = None,
    horizon: float | None = None,
    competing: Any = None,
    na_values: Any = None,
    keep_default_na: bool = True,
    metric: str | Mapping[str, Any] | Metric | None = None,
    max_fpr: float | None = None,
    margin: float | None = None,
    also: Any = None,
    folder: str | os.PathLike[str] | None = None,
    **others: Any,
) -> Study:
    """Give scores made elsewhere the tests, figures and report of a study. Nothing is fitted.

    Parameters
    ----------
    scores : dict or DataFrame
        For each method's name, an array or tensor of test scores, or a list with one for each seed.
        Each has the shape (n,), or (n, k) for many classes or labels. For many classes, give a
        softmax model's probabilities and not its logits, which rank the rows differently.

        Several splits or datasets go in a DataFrame, as from `Study.scores`. It has the columns
        objective, row, label and score, and optionally dataset, seed, fold, part, weight, group,
        segment, period, within, event and competing. With many classes or labels, each has a line,
        named in the column output, whose label is 1, 0 or missing.
    y : array or tensor
        With a dict, the labels, of shape (n,), or (n, k) for many labels.
    group, weight, within, event, segment : array or tensor, optional
        With a dict, a value for each row. They mean what they do in `table_from_frame`.
    baseline : str, optional
        By default "logistic", "ridge" or "cox", as the target suggests, or else the first method.
    n_train : int, optional
        The training rows of a split that lists none, which the test needs to allow for overlap. By
        default, they are the table's other rows. If random holdouts leave some rows untested, the
        table's size is estimated from their overlap.
    positive, ordered, horizon, competing, keep_default_na : optional
        As for `table_from_frame`.
    multi_class : {"ovr", "ovo"}, optional
        How many classes are judged. By default each is set against the rest.
    na_values : list, optional
        The labels that mean "unknown", and are left out. By default these are −100 and −1. But
        −1 counts as a label beside only one other value, and with ``ordered=True``.
    metric, max_fpr, margin, also : optional
        As for `compare`.
    folder : path, optional
        Store the runs there.
    **others
        Any other argument is refused, with the name of the nearest one.

    Returns
    -------
    Study

    Examples
    --------
    >>> y = np.arange(40) % 2
    >>> old = np.arange(40.0)
    >>> compare_scores({"old": old, "new": old + 30 * y}, y=y).summary()["verdict"].tolist()
    ['better', 'baseline']
    """
    _refuse_other_arguments(others)
    if n_train is not None:
        check_integer("n_train", n_train, 1)
    arrays = {
        "group": group,
        "weight": weight,
        "within": within,
        "event": event,
        "segment": segment,
    }
    facts = {role: values for role, values in arrays.items() if values is not None}
    options = LabelOptions(
        positive, ordered, multi_class, horizon, competing, na_values, keep_default_na
    )
    tables = list(map(with_two_logits_normalised, _read_scores(scores, y, facts, options)))
    names = list(dict.fromkeys(name for table in tables for name in table.methods))
    if baseline is not None and baseline not in names:
        raise InputError(f"There is no method {baseline!r}. Choose from {listing(names, 40)}.")
    place = None if folder is None else Path(folder).expanduser()
    stored_as = "parquet" if place is None else "csv"
    given = {"study": "scores", "scores_format": stored_as}
    settings = compose(given if baseline is None else given | {"baseline": baseline})
    runs = [run for table in tables for run in runs_from(table, n_train, settings)]
    results = results_of(runs, "scores", replace(settings.judging, objectives=tuple(names)), AUC)
    if metric is None and all(scored.table.target.kind.horizon for scored in tables):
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


def _refuse_other_arguments(others: dict[str, Any]) -> None:
    if "labels" in others:
        raise InputError(
            "There is no setting labels. Give the rows' labels as y. To say which class each "
            "column of scores is for, name them: pandas.DataFrame(scores, columns=classes)."
        )
    known = list(inspect.signature(compare_scores).parameters)[:-1]
    check_keys("", others, known)


def _read_scores(
    scores: Any, y: Any, facts: dict[str, Any], options: LabelOptions
) -> list[ScoredTable]:
    """Read scores in either of their forms: a dict of arrays, or a long DataFrame."""
    if isinstance(scores, Mapping):
        if y is None:
            raise InputError("With a dict of scores, give the rows' labels as y.")
        return [scored_arrays(scores, y, facts, options)]
    if isinstance(scores, str | os.PathLike):
        refuse_file_of_arrays(Path(scores))
    if not is_frame(scores):
        raise InputError(
            "The scores must be a dict with each method's arrays, as in {'mine': scores}, or a "
            f"DataFrame, not {type(scores).__name__}."
        )
    if y is not None:
        raise InputError(
            "A DataFrame of scores has its labels in the column label, so remove y. If each of its "
            "columns is a method's scores, give them as a dict."
        )
    if facts:
        raise InputError(f"With a DataFrame of scores, give {listing(facts)} as a column of it.")
    return list(scored_tables(scores, options))
