"""A study's runs, grouped by method and by panel, which is one table split in one way.

A method's runs differ only in seed and fold, so they may be averaged. The methods of a panel share
its splits, so their runs may be paired.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from aucopt.analysis.edited_code import notes_on_edited_code
from aucopt.analysis.labels import labels_for, with_tuned_marked
from aucopt.analysis.shared_settings import unequal_settings
from aucopt.config import defaults
from aucopt.config.building import Keys
from aucopt.config.compose import choose, compose
from aucopt.core.digests import digest
from aucopt.core.errors import InputError, check_number
from aucopt.core.grids import is_a_search
from aucopt.core.grouping import grouped, natural
from aucopt.core.privacy import shown_setting
from aucopt.core.versioned import DamagedError
from aucopt.metrics.builtin import AUC, Auc
from aucopt.metrics.choice import (
    keys_of_object,
    listed_metrics,
    metric_of,
    options_of,
    shared_options,
)
from aucopt.metrics.measures.auc_at import AucAt
from aucopt.metrics.measures.partial_auc import PartialAuc
from aucopt.metrics.measures.uno import Uno
from aucopt.metrics.metric import Metric
from aucopt.pairs.target import Kind
from aucopt.records.identity import (
    Flat,
    code_named,
    definition,
    method_settings,
    panel_settings,
    paths_in,
    slot,
)
from aucopt.records.record import Record
from aucopt.records.requests import Judging, Plan, open_plans, stored_judging
from aucopt.records.run import Run
from aucopt.records.store import Store, damaged_files


@dataclass(eq=False)
class Method:
    """The runs of one method on one table, which differ only in their seed and fold."""

    label: str
    settings: Flat
    runs: list[Run]

    @property
    def name(self) -> str:
        """Return the name of the method's objective, without the settings that its label adds."""
        return self.settings["objective.name"]

    def has_definition(self, wanted: str | None) -> bool:
        """Tell whether this method's objective, with its settings and code, has a given hash."""
        record = self.runs[0].record
        return wanted in (definition(record.config, record.code_version), *record.former_keys)

    def is_renamed(self, objective: str) -> bool:
        """Tell whether this method is a bundled objective, with only its name changed."""
        if self.name in defaults.options("objective") or self.features != "standard":
            return False
        own = self.runs[0].record.config["objective"]
        usual = defaults.option("objective", objective)
        return all(own.get(key) == usual.get(key) for key in {*own, *usual} - {"name", "grid"})

    @property
    def is_users_own(self) -> bool:
        """Tell whether the user wrote or labelled the method, and so cares most about it."""
        record = self.runs[0].record
        if record.is_existing_score:
            return False
        return record.code_version is not None or self.name not in defaults.options("objective")

    @property
    def is_untuned(self) -> bool:
        """Tell whether the method was fitted with fixed settings, which tuning could have chosen.

        A search such as `GridSearchCV` tunes itself.
        """
        record = self.runs[0].record
        if record.tuning or record.is_existing_score:
            return False
        return not is_a_search(record.config["objective"])

    def was_tuned_unlike(self, other: "Method") -> bool:
        """Tell whether this method was tuned, while `other` is another method that was not."""
        record = self.runs[0].record
        is_tuned = not (self.is_untuned or record.is_existing_score)
        return is_tuned and other.is_untuned and other.name != self.name

    def settings_beyond(self, other: "Method") -> list[str]:
        """Name the settings in which this method had a choice that `other`, its twin, lacked.

        A twin is another method with the same family of model, and the same features.
        """
        if other.name == self.name or other.features != self.features:
            return []
        return unequal_settings(self.runs[0].record, other.runs[0].record)

    def had_more_care_than(self, other: "Method") -> bool:
        """Tell whether a gain over `other` could be due to tuning, or to a model's setting."""
        return self.was_tuned_unlike(other) or bool(self.settings_beyond(other))

    @property
    def features(self) -> str | None:
        """Return the name of the method's feature encoding, or None for an existing score."""
        return self.settings.get("objective._features_.name", self.settings.get("features.name"))


@dataclass(eq=False)
class Panel:
    """One table under one way of splitting it, with all the methods that ran there."""

    label: str
    settings: Flat
    methods: list[Method]

    @property
    def first(self) -> Record:
        """Return the first run's record, from which the facts of the table and split are read."""
        return self.methods[0].runs[0].record

    @property
    def kind(self) -> Kind:
        """Return the kind of the table's target, such as two classes or censored times."""
        return self.first.data.kind

    @property
    def key(self) -> str:
        """Return a short hash of the table's and split's settings, for use in file names.

        Unlike the label, the hash does not change when the study grows.
        """
        return digest(self.settings)[:4]


class Failure(NamedTuple):
    """A run that failed, with the labels of its method and its dataset."""

    method: str
    panel: str
    run: Run


@dataclass
class Results:
    """A study's current runs, sorted by table and method, and the criteria that judge them."""

    name: str
    judging: Judging
    metric: Metric
    panels: list[Panel]
    failures: list[Failure]
    # The name of each run that cannot be read, and what is wrong with it.
    unreadable: list[tuple[str, str]]
    notes: list[str] = field(default_factory=list)
    # The number of runs in the study's folder, outdated and unreadable ones included.
    n_stored: int = 0
    # The name of the study's own metric, if that is not available and the AUC stands in for it.
    lacking_metric: str | None = None
    # The further metrics to report. It is None until `judged` has built them from `judging`.
    also: list[Metric] | None = None
    # The command or call that selected these results, or judged them anew, after the runs.
    later_command: str | None = None
    # The values of settings by which a user selected these results, by their full keys.
    selected_settings: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.metric = self._with_fitting_title(self.metric)

    def _with_fitting_title(self, metric: Metric) -> Metric:
        """Return the metric as it suits the study's targets: the AUC may be titled "C-index".

        An AUC at a horizon gets the tables' horizon, if they all have the same.
        """
        titles = {panel.kind.title for panel in self.panels}
        if titles and metric == AUC:
            return Auc(titles.pop() if len(titles) == 1 else "concordance")
        horizons = {panel.kind.horizon for panel in self.panels}
        if metric == AucAt() and len(horizons) == 1:
            return AucAt(horizons.pop())
        return metric

    def further_metrics(self, kind: Kind) -> list[Metric]:
        """Return the metrics to report beside the main metric, for a kind of target.

        If the user has named none, censored times with a horizon get the usual three.
        """
        metrics = self.also or []
        if self.judging.also is None and kind.horizon is not None:
            metrics = [AUC, Uno(kind.horizon), AucAt()]
        by_title = {metric.title: metric for metric in map(self._with_fitting_title, metrics)}
        return [metric for title, metric in by_title.items() if title != self.metric.title]

    def partial_auc_beside(self, metric: Metric) -> PartialAuc:
        """Return `metric` if it is a partial AUC, or else the partial AUC up to `max_fpr`."""
        if isinstance(metric, PartialAuc):
            return metric
        return PartialAuc(self.judging.metric["max_fpr"])

    @property
    def runs(self) -> list[Run]:
        """Return all runs of the study that succeeded."""
        return [run for panel in self.panels for method in panel.methods for run in method.runs]

    @property
    def paths(self) -> set[str]:
        """Return the user's files and folders that the runs' settings name."""
        runs = self.runs + [failure.run for failure in self.failures]
        return {path for run in runs for path in paths_in(run.record.config)}


class _KeyedRun(NamedTuple):
    """A run with the settings of its method and of its table and split, hashed for grouping."""

    run: Run
    method: Flat
    panel: Flat
    method_key: str
    panel_key: str

    @classmethod
    def from_run(cls, run: Run) -> "_KeyedRun":
        method = with_tuned_marked(method_settings(run.record.config), run.record.config)
        panel = panel_settings(run.record.config)
        return cls(run, method, panel, digest(method), digest(panel))

    @property
    def record(self) -> Record:
        return self.run.record


def load_results(folder: Path, metric: Metric | None = None, also: Any = None) -> Results:
    """Read a study's folder, and sort its runs by table and method.

    `metric` is the study's own metric, if that is a Python object that only the caller has.
    `also` names further metrics.
    """
    runs, unreadable = Store(folder).load()
    if not runs and not unreadable:
        raise InputError(
            f"There are no runs below {str(folder / 'runs')!r}. Give a study's folder, such as "
            "results/default."
        )
    latest_config = max(runs, key=lambda run: run.recency).record.config if runs else {}
    judging, notes = _load_judging(folder, latest_config)
    lacking_metric = None
    try:
        metric = metric or metric_of(judging.metric)
    except InputError:
        lacking_metric = judging.metric["name"]
        metric = AUC
        judging = replace(judging, metric=shared_options(judging.metric) | {"name": AUC.name})
    results = results_of(runs, latest_config.get("study", folder.name), judging, metric)
    results.unreadable = unreadable
    results.n_stored = len(runs) + len(unreadable)
    results = judged(replace(results, lacking_metric=lacking_metric), also=also)
    current = results.runs + [failure.run for failure in results.failures]
    results.notes += _notes_on_unfinished_sweeps(open_plans(folder), current) + notes
    results.notes += [fault for run in results.runs for fault in damaged_files(run)]
    return results


def _load_judging(folder: Path, latest_config: dict[str, Any]) -> tuple[Judging, list[str]]:
    """Read a study's metric, baseline and margin, with a note if their file is damaged."""
    judging = stored_judging(folder)
    if judging is not None:
        return judging, []
    default = compose({}).judging
    of_latest_run = {key: latest_config[key] for key in vars(default) if key in latest_config}
    notes = []
    if (folder / "study.json").exists():
        notes.append(
            f"{folder / 'study.json'} is damaged, so the study is judged as its latest run was."
        )
    return replace(default, **of_latest_run), notes


def results_of(runs: list[Run], name: str, judging: Judging, metric: Metric) -> Results:
    """Sort runs by table and method, leaving out the runs that newer ones have replaced."""
    current = _drop_outdated([_KeyedRun.from_run(run) for run in runs if not run.is_superseded])
    current.sort(key=lambda item: (item.record.seed, item.record.fold or 0))
    succeeded = [item for item in current if item.record.ok]
    results = Results(name, judging, metric, _build_panels(succeeded), _list_failures(current), [])
    n_replaced = sum(run.record.ok for run in runs) - len(succeeded)
    if n_replaced:
        results.notes.append(f"{n_replaced} run(s) from older data, code or options are left out.")
    results.notes += notes_on_edited_code(runs, results.runs)
    return results


def judged(
    results: Results,
    metric: str | Mapping[str, Any] | Metric | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    also: Any = None,
    **options: Any,
) -> Results:
    """Return a study's results under another metric, baseline or margin.

    Whatever is not given stays as the study has it. `also` names further metrics, and `options`
    are metrics' options, such as `max_fpr`. A run whose scores turn out to be damaged is moved to
    the unreadable runs.
    """
    judging = results.judging
    if metric is not None:
        results = replace(results, lacking_metric=None)
    if baseline not in (None, judging.baseline):
        judging = replace(judging, baseline=str(baseline), baseline_definition=None)
    if margin is not None:
        check_number("margin", margin, below=1)
        judging = replace(judging, margin=margin)

    options = {key: value for key, value in options.items() if value is not None}
    further = results.also
    if also is not None:
        further = listed_metrics(also, shared_options(judging.metric) | options)
        judging = replace(judging, also=[keys_of_object(each) for each in further])
        main_name = metric if isinstance(metric, str) else judging.metric["name"]
        options = _options_for_main_metric(options, main_name, further)
    elif further is None:
        further, notes = _build_stored_metrics(judging.also or [])
        results = replace(results, notes=results.notes + notes)

    metric_keys, metric = _choose_metric(results, metric, options)
    judging = replace(judging, metric=metric_keys)
    for panel in results.panels:
        for each in (metric, *further):
            each.check(panel.kind)
    return _set_damaged_runs_aside(replace(results, judging=judging, metric=metric, also=further))


def _options_for_main_metric(options: Keys, main_name: str, further: list[Metric]) -> Keys:
    """Drop the options that only the further metrics have, which the main metric would refuse."""
    only_further = {key for metric in further for key in options_of(metric.name)}
    only_further -= set(options_of(main_name))
    return {key: value for key, value in options.items() if key not in only_further}


def _build_stored_metrics(stored: list[Keys]) -> tuple[list[Metric], list[str]]:
    """Rebuild metrics from their stored settings, and return them with notes for the user.

    A metric that was the user's own object cannot be rebuilt, and gets a note in its place.
    """
    metrics, notes = [], []
    for keys in stored:
        if "object" in keys:
            notes.append(f"The metric {keys['name']} is not at hand here; give it in also=.")
        else:
            metrics.append(metric_of(keys))
    return metrics, notes


def _choose_metric(results: Results, asked: Any, options: Keys) -> tuple[Keys, Metric]:
    """Return a study's main metric, as settings and as an object, after the user's changes."""
    current = results.judging.metric
    if asked == "auto":
        asked = "auc_at" if all(panel.kind.horizon for panel in results.panels) else "auc"
    if isinstance(asked, Metric):
        return shared_options(current) | keys_of_object(asked) | options, asked
    changes = dict(asked) if isinstance(asked, Mapping) else {"name": asked or current["name"]}
    if "_target_" in changes or changes.get("name") != current["name"]:
        current = choose("metric", asked).keys | shared_options(current)
    keys = current | changes | options
    if keys == results.judging.metric:
        return keys, results.metric
    return keys, metric_of(keys)


def _set_damaged_runs_aside(results: Results) -> Results:
    """Measure every run, and list each whose file of scores is damaged as unreadable."""
    damaged, partial_auc = {}, results.partial_auc_beside(results.metric)
    for run in results.runs:
        try:
            for part in ("train", "test"):
                run.measure(results.metric, part)
            if "partial_auc" in run.record.metrics:
                run.measure(partial_auc, "test" if run.record.split.n_test else "train")
        except DamagedError as error:
            damaged[run] = (run.name, str(error).removeprefix(f"{run.folder}{os.sep}"))
    if not damaged:
        return results
    sound = [run for run in results.runs if run not in damaged]
    panels = results_of(sound, results.name, results.judging, results.metric).panels
    return replace(results, panels=panels, unreadable=[*results.unreadable, *damaged.values()])


def _notes_on_unfinished_sweeps(plans: list[Plan], runs: list[Run]) -> list[str]:
    """Write a note for each sweep that has not stored all the runs that it planned."""
    if not plans:
        return []
    requests = [
        (place, run.requested)
        for run in runs
        for place in (slot(run.record.config), *run.record.former_keys)
    ]
    notes = []
    for plan in plans:
        # A run from before the sweep began may be of older data, so it does not count.
        done = {place for place, requested in requests if requested >= plan.started}
        missing = set(plan.slots) - done
        if missing:
            notes.append(
                f"A sweep was stopped or is still running: {len(missing):,} of its "
                f"{len(plan.slots):,} runs are missing. To finish it: {plan.command}"
            )
    return notes


def _drop_outdated(items: list[_KeyedRun]) -> list[_KeyedRun]:
    """Leave out the runs that newer data, newer code or a retry has replaced."""
    by_dataset = grouped(items, _dataset_key)
    items = _keep_newest_version(by_dataset, lambda record: record.data_fingerprint)

    by_panel = grouped(items, lambda item: item.panel_key)
    items = _keep_newest_version(by_panel, _segments_version)

    # An edit to a user's code outdates its runs under every setting, and on every table.
    by_code = grouped(items, lambda item: code_named(item.record.config))
    items = _keep_newest_version(by_code, lambda record: record.code_version)

    by_method = grouped(items, lambda item: (item.method_key, item.panel_key))
    items = _keep_newest_version(by_method, lambda record: record.code_hash)

    by_slot = grouped(
        items, lambda item: (item.method_key, item.panel_key, item.record.seed, item.record.fold)
    )
    return [max(attempts, key=lambda item: item.run.recency) for attempts in by_slot]


def _dataset_key(item: _KeyedRun) -> str:
    return digest({key: value for key, value in item.panel.items() if key.startswith("dataset.")})


def _segments_version(record: Record) -> str | None:
    return repr(record.data.segments) if record.data.segments else None


def _keep_newest_version(
    groups: list[list[_KeyedRun]], version_of: Callable[[Record], str | None]
) -> list[_KeyedRun]:
    """Return the runs of each group that have its latest version of the data or code.

    The latest is the version that was asked for most recently. Runs with no version are kept too.
    """
    kept = []
    for group in groups:
        versioned = [item.run for item in group if version_of(item.record)]
        newest = None
        if versioned:
            newest = version_of(max(versioned, key=lambda run: run.recency).record)
        kept += [item for item in group if version_of(item.record) in (newest, None)]
    return kept


def _list_failures(items: list[_KeyedRun]) -> list[Failure]:
    if all(item.record.ok for item in items):
        return []
    # A label shows how a run differs from the others, so all runs are labelled together.
    methods = labels_for([item.method for item in items], "objective")
    panels = labels_for([without_folders(item.panel) for item in items], "dataset")
    return [
        Failure(method, panel, item.run)
        for method, panel, item in zip(methods, panels, items, strict=True)
        if not item.record.ok
    ]


def _build_panels(items: list[_KeyedRun]) -> list[Panel]:
    """Group a study's runs into one labelled `Panel` for each table and way of splitting it."""
    labels = labels_for([item.method for item in items], "objective")
    method_labels = {item.method_key: label for item, label in zip(items, labels, strict=True)}
    groups = _group_by_table_and_split(items)
    panel_labels = labels_for([without_folders(group[0].panel) for group in groups], "dataset")
    panels = []
    for group, label in zip(groups, panel_labels, strict=True):
        if panel_labels.count(label) > 1:  # Files from different folders may have the same name.
            label = f"{label} [{str(group[0].record.data_fingerprint)[:6]}]"
        methods = [
            Method(method_labels[same[0].method_key], same[0].method, [item.run for item in same])
            for same in grouped(group, lambda item: (item.method_key, item.record.code_hash))
        ]
        methods.sort(key=lambda method: natural(method.label))
        panels.append(Panel(label, group[0].panel, methods))
    return sorted(panels, key=lambda panel: natural(panel.label))


def _group_by_table_and_split(items: list[_KeyedRun]) -> list[list[_KeyedRun]]:
    """Group runs by their table's content and the settings of the table and its split.

    Paths are ignored, so a file that was moved is still the same table.
    """
    path_keys = ("dataset.path", "dataset.test_path")
    settings_by_key = {item.panel_key: item.panel for item in items}
    pathless_keys = {
        panel_key: digest({key: value for key, value in settings.items() if key not in path_keys})
        for panel_key, settings in settings_by_key.items()
    }
    return grouped(
        items, lambda item: (pathless_keys[item.panel_key], item.record.data_fingerprint)
    )


def without_folders(settings: Flat) -> Flat:
    """Cut each path among the settings down to its file name."""
    return {key: shown_setting(key, value) for key, value in settings.items()}
