"""Sorting a study's runs into what may be averaged and what may be paired."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from aucopt.analysis.labels import labels_for
from aucopt.config.building import Keys
from aucopt.config.compose import choose, compose
from aucopt.core.digests import digest
from aucopt.core.errors import InputError, check_number
from aucopt.core.grouping import grouped, natural
from aucopt.core.privacy import file_of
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
    """Runs that differ in nothing but seed and fold."""

    label: str
    settings: Flat
    runs: list[Run]

    @property
    def name(self) -> str:
        return self.settings["objective.name"]

    @property
    def definition(self) -> str:
        record = self.runs[0].record
        return definition(record.config, record.code_version)

    @property
    def features(self) -> str | None:
        return self.settings.get("objective._features_.name", self.settings.get("features.name"))


@dataclass(eq=False)
class Panel:
    """One table under one way of splitting it."""

    label: str
    settings: Flat
    methods: list[Method]

    @property
    def first(self) -> Record:
        return self.methods[0].runs[0].record

    @property
    def kind(self) -> Kind:
        return self.first.data.kind

    @property
    def key(self) -> str:
        """Stands for its settings. Unlike its label, it does not change when a study grows."""
        return digest(self.settings)[:4]


class Failure(NamedTuple):
    method: str
    panel: str
    run: Run


@dataclass
class Results:
    name: str
    judging: Judging
    metric: Metric
    panels: list[Panel]
    failures: list[Failure]
    unreadable: list[tuple[str, str]]
    notes: list[str] = field(default_factory=list)
    n_stored: int = 0
    # The name of the study's own metric, if AUC stands in for it.
    lacking_metric: str | None = None
    # Further metrics; None until `judged` has made those of `judging`.
    also: list[Metric] | None = None

    def __post_init__(self) -> None:
        self.metric = self.titled(self.metric)

    def titled(self, metric: Metric) -> Metric:
        """As the tables call it. Tables of several kinds share the general name."""
        titles = {panel.kind.title for panel in self.panels}
        if titles and metric == AUC:
            return Auc(titles.pop() if len(titles) == 1 else "concordance")
        horizons = {panel.kind.horizon for panel in self.panels}
        return AucAt(horizons.pop()) if metric == AucAt() and len(horizons) == 1 else metric

    def further_metrics(self, kind: Kind) -> list[Metric]:
        metrics = self.also or []
        if self.judging.also is None and kind.horizon is not None:
            metrics = [AUC, Uno(kind.horizon), AucAt()]
        distinct = {metric.title: metric for metric in map(self.titled, metrics)}
        return [metric for title, metric in distinct.items() if title != self.metric.title]

    @property
    def runs(self) -> list[Run]:
        """Those that succeeded."""
        return [run for panel in self.panels for method in panel.methods for run in method.runs]

    @property
    def paths(self) -> set[str]:
        """The files and folders that its runs name."""
        configs = [run.record.config for run in self.runs + [f.run for f in self.failures]]
        return {path for config in configs for path in paths_in(config)}


class _Keyed(NamedTuple):
    run: Run
    method: Flat
    panel: Flat
    method_key: str
    panel_key: str

    @classmethod
    def of(cls, run: Run) -> "_Keyed":
        method, panel = method_settings(run.record.config), panel_settings(run.record.config)
        return cls(run, method, panel, digest(method), digest(panel))


def load_results(folder: Path, metric: Metric | None = None, also: Any = None) -> Results:
    """`metric` is the study's own, if it is an object that only the caller has."""
    runs, unreadable = Store(folder).load()
    if not runs and not unreadable:
        raise InputError(
            f"There are no runs below {str(folder / 'runs')!r}. Give a study's folder, such as "
            "results/default."
        )
    latest = max(runs, key=lambda run: run.requested).record.config if runs else {}
    judging, notes = stored_judging(folder), []
    if judging is None:
        judging = compose({}).judging
        judging = replace(judging, **{k: latest[k] for k in vars(judging) if k in latest})
        if (folder / "study.json").exists():
            notes.append(
                f"{folder / 'study.json'} is damaged, so the study is judged as its latest run was."
            )
    lacking = None
    try:
        metric = metric or metric_of(judging.metric)
    except InputError:
        lacking, metric = judging.metric["name"], AUC
        judging = replace(judging, metric=shared_options(judging.metric) | {"name": AUC.name})
    results = results_of(runs, latest.get("study", folder.name), judging, metric)
    results.unreadable, results.n_stored = unreadable, len(runs) + len(unreadable)
    results = judged(replace(results, lacking_metric=lacking), also=also)
    results.notes += _unfinished(open_plans(folder), runs) + notes
    results.notes += [fault for run in results.runs for fault in damaged_files(run)]
    return results


def results_of(runs: list[Run], name: str, judging: Judging, metric: Metric) -> Results:
    current = _current([_Keyed.of(run) for run in runs if not run.is_superseded])
    current.sort(key=lambda item: (item.run.record.seed, item.run.record.fold or 0))
    succeeded = [item for item in current if item.run.record.ok]
    results = Results(name, judging, metric, _panels(succeeded), _failures(current), [])
    if replaced := sum(run.record.ok for run in runs) - len(succeeded):
        results.notes.append(f"{replaced} run(s) from older data, code or options are left out.")
    return results


def judged(
    results: Results,
    metric: str | Mapping[str, Any] | Metric | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    also: Any = None,
    **options: Any,
) -> Results:
    """The results under the criteria that are given. A run that they find damaged is set aside."""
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
        judging = replace(judging, also=[*map(keys_of_object, further)])
        # An option goes to the metrics that have it.
        theirs = {key for each in further for key in options_of(each.name)}
        theirs -= {*options_of(metric if isinstance(metric, str) else judging.metric["name"])}
        options = {key: value for key, value in options.items() if key not in theirs}
    elif further is None:
        further = [metric_of(keys) for keys in judging.also or [] if "object" not in keys]
        lacking = [keys["name"] for keys in judging.also or [] if "object" in keys]
        notes = [f"The metric {name} is not at hand here; give it in also=." for name in lacking]
        results = replace(results, notes=results.notes + notes)
    keys, metric = _metric_asked(results, metric, options)
    judging = replace(judging, metric=keys)
    for panel, each in product(results.panels, [metric, *further]):
        each.check(panel.kind)
    results, damaged = replace(results, judging=judging, metric=metric, also=further), {}
    for run in results.runs:
        try:
            for part in ("train", "test"):
                run.measure(metric, part)
        except DamagedError as error:
            damaged[run] = (run.name, str(error).removeprefix(f"{run.folder}{os.sep}"))
    if not damaged:
        return results
    sound = [run for run in results.runs if run not in damaged]
    panels = results_of(sound, results.name, judging, metric).panels
    return replace(results, panels=panels, unreadable=[*results.unreadable, *damaged.values()])


def _metric_asked(results: Results, asked: Any, options: Keys) -> tuple[Keys, Metric]:
    """What is not asked for anew stays as the study has it."""
    known = results.judging.metric
    if asked == "auto":
        asked = "auc_at" if all(panel.kind.horizon for panel in results.panels) else "auc"
    if isinstance(asked, Metric):
        return shared_options(known) | keys_of_object(asked) | options, asked
    changes = dict(asked) if isinstance(asked, Mapping) else {"name": asked or known["name"]}
    if "_target_" in changes or changes.get("name") != known["name"]:
        known = choose("metric", asked).keys | shared_options(known)
    keys = known | changes | options
    return keys, results.metric if keys == results.judging.metric else metric_of(keys)


def _unfinished(plans: list[Plan], runs: list[Run]) -> list[str]:
    """A run from before a sweep began, on older data perhaps, is not one of its own."""
    slots = [(slot(run.record.config), run.requested) for run in runs] if plans else []
    return [
        f"A sweep was stopped or is still running: {len(missing):,} of its {len(plan.slots):,} "
        f"runs are missing. To finish it: {plan.command}"
        for plan in plans
        if (missing := set(plan.slots) - {name for name, at in slots if at >= plan.started})
    ]


def _current(items: list[_Keyed]) -> list[_Keyed]:
    """Leave out the runs that newer data or code, or a retry, has replaced."""

    def newest(groups: list[list[_Keyed]], version: Callable[[Record], str | None]) -> list[_Keyed]:
        kept = []
        for group in groups:
            known = [item.run for item in group if version(item.run.record)]
            latest = version(max(known, key=lambda run: run.requested).record) if known else None
            kept += [item for item in group if version(item.run.record) in (latest, None)]
        return kept

    def dataset(item: _Keyed) -> str:
        return digest({k: v for k, v in item.panel.items() if k.startswith("dataset.")})

    sources = grouped(items, dataset)
    items = newest(sources, lambda record: record.data_fingerprint)
    panels = grouped(items, lambda item: item.panel_key)
    items = newest(panels, lambda r: repr(r.data.segments) if r.data.segments else None)
    # An edit to a user's code outdates its runs under every setting, and on every table.
    items = newest(
        grouped(items, lambda i: code_named(i.run.record.config)), lambda r: r.code_version
    )
    items = newest(grouped(items, lambda i: (i.method_key, i.panel_key)), lambda r: r.code_hash)
    slots = grouped(
        items, lambda i: (i.method_key, i.panel_key, i.run.record.seed, i.run.record.fold)
    )
    return [max(same, key=lambda item: item.run.requested) for same in slots]


def _failures(items: list[_Keyed]) -> list[Failure]:
    if all(item.run.record.ok for item in items):
        return []
    methods = labels_for([item.method for item in items], "objective")
    panels = labels_for([_without_folders(item.panel) for item in items], "dataset")
    named = zip(methods, panels, (item.run for item in items), strict=True)
    return [Failure(*entry) for entry in named if not entry[2].record.ok]


def _panels(items: list[_Keyed]) -> list[Panel]:
    labels = labels_for([item.method for item in items], "objective")
    label_of = {item.method_key: label for item, label in zip(items, labels, strict=True)}
    # A file that was moved is still the same table.
    placeless = {
        key: digest(
            {k: v for k, v in flat.items() if k not in ("dataset.path", "dataset.test_path")}
        )
        for key, flat in {item.panel_key: item.panel for item in items}.items()
    }
    groups = grouped(
        items, lambda item: (placeless[item.panel_key], item.run.record.data_fingerprint)
    )
    panels = []
    names = labels_for([_without_folders(g[0].panel) for g in groups], "dataset")
    for group, label in zip(groups, names, strict=True):
        if names.count(label) > 1:  # Files of one name, from different folders.
            label = f"{label} [{str(group[0].run.record.data_fingerprint)[:6]}]"
        methods = [
            Method(label_of[same[0].method_key], same[0].method, [item.run for item in same])
            for same in grouped(group, lambda item: (item.method_key, item.run.record.code_hash))
        ]
        panels.append(Panel(label, group[0].panel, sorted(methods, key=lambda m: natural(m.label))))
    return sorted(panels, key=lambda panel: natural(panel.label))


def _without_folders(panel: Flat) -> Flat:
    return {k: file_of(str(v)) if k.endswith("path") and v else v for k, v in panel.items()}
