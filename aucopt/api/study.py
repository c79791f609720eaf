"""`Study`, which gives Python users the tables, figures and models of a comparison."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from aucopt.analysis import frames
from aucopt.analysis.across_datasets import families, rank_across
from aucopt.analysis.calibration import calibration_of
from aucopt.analysis.comparison import Comparison, Row, compare_all
from aucopt.analysis.paired_runs import scores_on_test
from aucopt.analysis.results import Results, judged
from aucopt.analysis.selection import chosen_panel, chosen_row, require_baseline, selected
from aucopt.api.call_text import step_text
from aucopt.api.study_warnings import study_warnings, unreadable_runs
from aucopt.config.settings import Settings
from aucopt.core.cautions import Warnings
from aucopt.core.errors import InputError
from aucopt.metrics.builtin import AUC
from aucopt.metrics.metric import Metric
from aucopt.pairs.many import MULTI_CLASS
from aucopt.records.origins import measured_origin
from aucopt.records.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from aucopt.models.model import Model
    from aucopt.report.document import Document

_NEEDS_REVIEW = (
    "Compare again with review=True. That needs a target with two classes or a horizon, and no "
    "within."
)


class Study:
    """The runs of a comparison, and the tables, figures and models that follow from them.

    `compare` and `load_study` make one. Wherever a `method` or a `dataset` is asked for, it is a
    label from `summary`, or any part of one that is unique. The method defaults to the leading
    one, and the dataset to the only one.

    Attributes
    ----------
    folder : Path or None
        Where the runs are stored; None for a study in memory.
    finding : str
        The answer, as the report opens with it.

    Examples
    --------
    >>> study = aucopt.compare("iris", ["logistic", "svm"], seeds=range(3), progress=False)
    >>> len(study.summary()), len(study.runs()), len(study.scores("svm", part="test"))
    (2, 6, 135)
    >>> study.finding[:8]
    'On iris,'
    """

    def __init__(
        self, results: Results, folder: Path | None, settings: dict[str, Settings] | None = None
    ) -> None:
        self._results, self.folder, self._settings = results, folder, settings or {}

    @cached_property
    def _comparisons(self) -> list[Comparison]:
        return compare_all(self._results)

    @cached_property
    def _opening(self) -> "Document":
        from aucopt.report.outline import opening

        return opening(self._results, self._comparisons)

    @property
    def finding(self) -> str:
        """Return the answer in words with which the study's report opens."""
        return self._opening.finding

    def judged_by(
        self,
        metric: str | Mapping[str, Any] | Metric | None = None,
        *,
        max_fpr: float | None = None,
        baseline: str | None = None,
        margin: float | None = None,
        also: Any = None,
    ) -> "Study":
        """Return the same runs, judged by other criteria. Nothing is fitted or tuned again.

        Parameters
        ----------
        metric, max_fpr, baseline, margin, also : optional
            As for `compare`.

        Returns
        -------
        Study
        """
        study = self._judged_by(
            metric=metric, max_fpr=max_fpr, baseline=baseline, margin=margin, also=also
        )
        known = self._results.unreadable
        new = [item for item in study._results.unreadable if item not in known]
        Warnings().give(unreadable_runs(new, self.folder))
        return study

    def select(
        self,
        methods: Any = None,
        *,
        datasets: Any = None,
        settings: Mapping[str, Any] | None = None,
        without: Any = None,
    ) -> "Study":
        """Return a part of the study, tested as if the rest had not run. Nothing is deleted.

        Parameters
        ----------
        methods, datasets : str or list of str, optional
            Labels, names, or parts of labels. The baseline stays with any methods.
        settings : dict, optional
            Such as ``{"l2": [0.1, 1]}``. Methods that lack a setting stay.
        without : str or list of str, optional
            Methods or datasets to leave out.

        Returns
        -------
        Study
        """
        results = selected(self._results, methods, datasets, settings, without)
        given = {"methods": methods, "datasets": datasets, "settings": settings, "without": without}
        return self._after("select", given, results)

    def _judged_by(self, baseline: str | None = None, **criteria: Any) -> "Study":
        results = judged(self._results, baseline=baseline, **criteria)
        if baseline is not None:
            require_baseline(results)
        return self._after("judged_by", {"baseline": baseline, **criteria}, results)

    def _after(self, method: str, arguments: dict[str, Any], results: Results) -> "Study":
        """Return a new `Study` of `results`, noting the call, such as `select`, that made it."""
        if self.folder is None:
            source = results.judging.command or "study"
        else:
            source = f"aucopt.load_study({self.folder.resolve().name!r})"
        if call := step_text(results.later_command or source, method, arguments):
            results = replace(results, later_command=call)
        return Study(results, self.folder, self._settings)

    def summary(self) -> pd.DataFrame:
        """Return a row for each method on each dataset, with the columns of ``summary.csv``."""
        return frames.summary_frame(self._comparisons, self._results.selected_settings)

    def measures(self) -> pd.DataFrame:
        """Return a row for each method and metric, with those of `also`, as in ``measures.csv``."""
        return frames.measures_frame(self._comparisons)

    def across(self) -> pd.DataFrame:
        """Return the typical gain over the baseline of each method that ran on every dataset.

        Each dataset is one observation. `difference` is Hodges and Lehmann's estimate, and
        `p_value` is from Wilcoxon's signed-rank test.
        """
        ranking = rank_across(self._comparisons)
        if ranking is None:
            raise InputError(
                "across() needs two methods or more, tested on two different datasets."
            )
        return frames.across_frame(ranking, self._comparisons)

    def runs(self) -> pd.DataFrame:
        """Return a row for each run, including those that failed."""
        return frames.runs_frame(self._results)

    def segments(self) -> pd.DataFrame:
        """Return a row for each method in each segment and period, as in ``segments.csv``."""
        return frames.segments_frame(self._comparisons)

    def per_class(self) -> pd.DataFrame:
        """Return a row for each method and each class or label, as in ``classes.csv``.

        Holm's adjustment covers all of a dataset's rows.
        """
        if not any(comparison.panel.kind.has_many_scores for comparison in self._comparisons):
            raise InputError("per_class() is for a study of many classes or labels.")
        return frames.classes_frame(self._comparisons)

    def scores(
        self, method: str | None = None, *, dataset: str | None = None, part: str | None = None
    ) -> pd.DataFrame:
        """Return the score of each row in each run.

        Parameters
        ----------
        method, dataset : str, optional
            By default, all.
        part : {"train", "test"}, optional
            By default, both.

        Returns
        -------
        DataFrame
            With dataset, objective, seed and fold, then the columns of ``scores.csv``. `row` is the
            position in the table as it was given. Many classes or labels have a line each, named
            in `output`. Where they apply, the columns ordered, multi_class, horizon and variant_of
            describe the dataset, so that `compare_scores` reads it as the study did.
        """
        if part not in (None, "train", "test"):
            raise InputError(f"part must be 'train' or 'test', not {part!r}.")
        found = []
        comparisons = self._comparisons if dataset is None else [self._comparison(dataset)]
        for comparison in comparisons:
            rows = comparison.rows if method is None else [chosen_row(comparison, method)]
            declared = _declared_columns(comparison, self._comparisons)
            # With no usual baseline among the methods, `compare_scores` takes the first.
            for row in sorted(rows, key=lambda row: not row.is_baseline):
                found += [
                    frames.scores_frame(run, comparison, row, part).assign(**declared)
                    for run in row.method.runs
                ]
        return pd.concat(found, ignore_index=True) if found else pd.DataFrame()

    def model(
        self,
        method: str | None = None,
        *,
        dataset: str | None = None,
        seed: int | None = None,
        fold: int | None = None,
        module: Any = None,
    ) -> "Model":
        """Return the model that one run fitted to its training rows.

        Parameters
        ----------
        method, dataset : str, optional
        seed, fold : int, optional
            By default, the first.
        module : optional
            As for `load_model`.

        Returns
        -------
        Model
            It scores a DataFrame of raw columns. If it was fitted in this call to `compare`, its
            `estimator` is the scikit-learn object.
        """
        _, row = self._row(method, dataset)
        with self._blaming_damage():
            run = _run_at(row, seed, fold)
        if run.live is None:
            model = run.model()
        else:
            from aucopt.running.exporting import calibrated_model

            model = calibrated_model(run, self._settings[run.record.id])
        if "test" in run.stored_sizes and row.metric != AUC:
            origin = model.origin | measured_origin(row.metric, [[scores_on_test(run)]], run.record)
            model = replace(model, origin=origin)
        return model if module is None else model.with_module(module)

    def refit(
        self,
        method: str | None = None,
        *,
        dataset: str | None = None,
        with_test: bool = False,
        fpr: float | None = None,
    ) -> "Model":
        """Fit a method again on all rows, tuned as it was in the study.

        Parameters
        ----------
        method, dataset : str, optional
        with_test : bool, default False
            Train on a separate test set too, which can then no longer judge the model.
        fpr : float, optional
            Set the threshold for this false-positive rate, on rows that were held out.

        Returns
        -------
        Model
            Its `origin` has the test AUC that the study measured, and `save` writes it.
        """
        from aucopt.api.refitting import refit, stored_settings

        comparison, row = self._row(method, dataset)
        settings = self._settings.get(row.runs[0].record.id) or stored_settings(row.runs[0])
        run = refit(row, comparison, settings, f"Study.refit({row.label!r})", None, with_test, fpr)
        Warnings().give(run.record.warnings)
        return run.model()

    def bands(self, method: str | None = None, *, dataset: str | None = None) -> pd.DataFrame:
        """Return the test rows' outcomes by score decile, riskiest first. It needs ``review=True``.

        Parameters
        ----------
        method, dataset : str, optional

        Returns
        -------
        DataFrame
            With band, rows, bad_rate and its interval from low to high, predicted, and the
            cumulative share of positives captured.
        """
        check = calibration_of(self._row(method, dataset)[1])
        if check is None:
            raise InputError(f"These runs have no score bands. {_NEEDS_REVIEW}")
        return check.bands

    def calibration(self) -> pd.DataFrame:
        """Return how well each method's probabilities agree with the outcomes.

        Each row has the expected and observed rate of positives, the calibration slope, their
        intervals and a verdict. The study needs ``review=True``.
        """
        frame = frames.calibration_frame(self._comparisons)
        if frame.empty:
            raise InputError(f"These runs have no probabilities. {_NEEDS_REVIEW}")
        return frame

    def contributions(
        self, method: str | None = None, *, dataset: str | None = None
    ) -> pd.DataFrame:
        """Return what each column adds to an additive model's score, in the column's own units.

        Parameters
        ----------
        method, dataset : str, optional

        Returns
        -------
        DataFrame
            A row for each `value` of a number and each `level` of a category or special code: its
            mean `contribution` and the `lowest` and `highest` over splits. `per_unit` is the
            coefficient of a column that enters as a straight line.
        """
        from aucopt.analysis.contributions import contributions, contributions_frame

        _, row = self._row(method, dataset)
        if not (found := contributions(row)):
            raise InputError(f"{row.label} is not a sum of one term for each column.")
        return contributions_frame(found)

    def figures(self, dataset: str | None = None) -> "dict[str, Figure]":
        """Draw the report's figures, and return them as Matplotlib figures.

        Parameters
        ----------
        dataset : str, optional
            In a study of several, gives every figure of that one, in place of the report's main
            figures.

        Returns
        -------
        dict
            By name, such as "differences" and "roc".
        """
        from aucopt.api.study_figures import study_figures

        return study_figures(self._results, self._comparisons, dataset)

    def report(self, folder: str | os.PathLike[str] | None = None) -> Path:
        """Write the report: HTML, Markdown, LaTeX, ``summary.csv`` and the figures.

        Parameters
        ----------
        folder : path, optional
            By default, that of a stored study.

        Returns
        -------
        Path
            Of ``report.html``.
        """
        from aucopt.report.build import check_is_no_other_study, write_report

        place = self.folder if folder is None else Path(folder).expanduser()
        if place is None:
            raise InputError("This study is in memory, so name a folder, as in report('out').")
        check_is_no_other_study(place, self.folder)
        Warnings().give(write_report(place, self._results)[1])
        return place / "report.html"

    def _comparison(self, dataset: str | None) -> Comparison:
        with self._blaming_damage():
            panel = chosen_panel(self._results, dataset)
        return self._comparisons[self._results.panels.index(panel)]

    def _row(self, method: str | None, dataset: str | None) -> tuple[Comparison, Row]:
        comparison = self._comparison(dataset)
        with self._blaming_damage():
            return comparison, chosen_row(comparison, method)

    def _cautions(self) -> list[str]:
        return study_warnings(self._results, self._comparisons, self.folder)

    @contextmanager
    def _blaming_damage(self) -> Iterator[None]:
        """Name the unreadable runs in any error, since what was not found may be among them."""
        try:
            yield
        except InputError as error:
            damage = unreadable_runs(self._results.unreadable[:5], self.folder)
            raise InputError(error.message, *(f" {text}." for text in damage)) from None

    def __repr__(self) -> str:
        from aucopt.report.renderers.terminal import terminal

        return terminal(self._opening).lstrip()

    def _repr_html_(self) -> str:
        from aucopt.report.renderers.html import notebook_html

        return notebook_html(self._opening)


def _declared_columns(comparison: Comparison, everyone: list[Comparison]) -> dict[str, Any]:
    """Return the facts about a dataset that its labels do not show, such as its horizon."""
    kind = comparison.panel.kind
    variants = next(family for family in families(everyone) if comparison in family)
    declared = {
        "ordered": kind.target == "ordered" or None,
        "multi_class": kind.target if kind.target in MULTI_CLASS else None,
        "horizon": kind.horizon,
        "variant_of": variants[0].panel.label if len(variants) > 1 else None,
    }
    return {name: value for name, value in declared.items() if value is not None}


def _run_at(row: Row, seed: int | None, fold: int | None) -> Run:
    for run in row.method.runs:
        if seed in (None, run.record.seed) and fold in (None, run.record.fold):
            return run
    raise InputError(f"{row.label} has no run with seed={seed} and fold={fold}; see runs().")
