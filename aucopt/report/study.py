"""Sorting a study's records into what may be averaged and what may be paired."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from aucopt.core.errors import InputError
from aucopt.records.identity import digest
from aucopt.records.record import Record
from aucopt.records.store import Store, StoredRun

Flat = dict[str, Any]
Item = TypeVar("Item")


@dataclass
class Method:
    """Runs that differ in nothing but seed and fold."""

    label: str
    settings: Flat
    runs: list[StoredRun]


@dataclass
class Panel:
    """One table under one way of splitting it."""

    label: str
    settings: Flat
    methods: list[Method]

    @property
    def first(self) -> Record:
        return self.methods[0].runs[0].record


@dataclass
class Study:
    name: str
    baseline: str
    panels: list[Panel]
    failures: list[tuple[str, Record]]
    unreadable: list[tuple[str, str]]
    notes: list[str] = field(default_factory=list)


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def natural(text: str) -> list[Any]:
    """A sort key under which 0.02 comes before 0.1, and 9 before 10."""
    parts = re.split(r"(\d+\.?\d*(?:e[+-]?\d+)?)", text)
    return [float(part) if i % 2 else part for i, part in enumerate(parts)]


def _flat(value: Any, prefix: str) -> Flat:
    if not isinstance(value, dict):
        return {prefix: value}
    return {k: v for key, item in value.items() for k, v in _flat(item, f"{prefix}.{key}").items()}


def method_settings(record: Record) -> Flat:
    config = record.config
    objective = {k: v for k, v in config["objective"].items() if k != "grid" or config["tune"]}
    flat = _flat(objective, "objective") | _flat(config["features"], "features")
    return (
        flat
        | {"tune": config["tune"]}
        | (_flat(config["tuning"], "tuning") if config["tune"] else {})
    )


def panel_settings(record: Record) -> Flat:
    flat = _flat(record.config["dataset"], "dataset") | _flat(record.config["split"], "split")
    return {key: value for key, value in flat.items() if key != "split.fold"}


def labels_for(settings: list[Flat], group: str) -> list[str]:
    """Each one's name in `group`, followed by the settings that tell it from the others."""
    name_key = f"{group}.name"
    distinct = list({digest(flat): flat for flat in settings}.values())

    def label(flat: Flat) -> str:
        shown = []
        for key, value in flat.items():
            owner = f"{key.split('.')[0]}.name"
            # A group's own keys are only compared within one option of that group.
            rivals = [f for f in distinct if key == owner or f.get(owner) == flat.get(owner)]
            if key.startswith("tuning."):
                rivals = [other for other in rivals if key in other]
            if key != name_key and any(repr(other.get(key)) != repr(value) for other in rivals):
                short = key.removesuffix(".name").removeprefix(f"{group}.").removeprefix("split.")
                shown.append(f"{short}={value if isinstance(value, str) else json.dumps(value)}")
        return f"{flat[name_key]} ({', '.join(shown)})" if shown else str(flat[name_key])

    known = {digest(flat): label(flat) for flat in distinct}
    return [known[digest(flat)] for flat in settings]


def _without_paths(flat: Flat) -> Flat:
    return {k: v for k, v in flat.items() if k not in ("dataset.path", "dataset.test_path")}


def _current(runs: list[StoredRun]) -> list[StoredRun]:
    """Leave out the runs that newer data or code, or a retry, has replaced."""

    def newest(group: list[StoredRun], version: Callable[[Record], str | None]) -> list[StoredRun]:
        known = [run for run in group if version(run.record)]
        latest = version(max(known, key=lambda run: run.requested).record) if known else None
        return [run for run in group if version(run.record) in (latest, None)]

    def source(run: StoredRun) -> str:
        return digest(run.record.config["dataset"])

    def method(run: StoredRun) -> str:
        return digest([method_settings(run.record), panel_settings(run.record)])

    runs = [r for g in grouped(runs, source) for r in newest(g, lambda r: r.data_fingerprint)]
    runs = [r for g in grouped(runs, method) for r in newest(g, lambda r: r.code_hash)]
    slots = grouped(runs, lambda run: (method(run), run.record.seed, run.record.fold))
    return [max(slot, key=lambda run: run.requested) for slot in slots]


def load_study(folder: Path, baseline: str | None) -> Study:
    stored, unreadable = Store(folder).load()
    if not stored and not unreadable:
        raise InputError(
            f"There are no runs below {str(folder / 'runs')!r}. Give a study's folder, such as "
            "results/default."
        )
    runs = sorted(_current(stored), key=lambda run: (run.record.seed, run.record.fold or 0))
    latest = max(runs, key=lambda run: run.requested).record.config if runs else {}
    study = Study(
        name=latest.get("study", folder.name),
        baseline=baseline or latest.get("baseline", "logistic"),
        panels=_panels([run for run in runs if run.record.ok]),
        failures=_failures(runs),
        unreadable=unreadable,
    )
    replaced = sum(run.record.ok for run in stored) - sum(run.record.ok for run in runs)
    if replaced:
        study.notes.append(f"{replaced} run(s) from older data or older code are left out.")
    return study


def _failures(runs: list[StoredRun]) -> list[tuple[str, Record]]:
    if all(run.record.ok for run in runs):
        return []
    methods = labels_for([method_settings(run.record) for run in runs], "objective")
    panels = labels_for([panel_settings(run.record) for run in runs], "dataset")
    return [
        (f"{method} on {panel}", run.record)
        for run, method, panel in zip(runs, methods, panels, strict=True)
        if not run.record.ok
    ]


def _panels(runs: list[StoredRun]) -> list[Panel]:
    settings = [method_settings(run.record) for run in runs]
    named = zip(runs, settings, labels_for(settings, "objective"), strict=True)
    # A file that was moved is still the same table.
    groups = grouped(
        named,
        lambda item: digest(
            [_without_paths(panel_settings(item[0].record)), item[0].record.data_fingerprint]
        ),
    )
    flats = [panel_settings(group[0][0].record) for group in groups]
    panels = []
    for group, flat, label in zip(groups, flats, labels_for(flats, "dataset"), strict=True):
        methods = [
            Method(same[0][2], same[0][1], [run for run, _, _ in same])
            for same in grouped(group, lambda item: (digest(item[1]), item[0].record.code_hash))
        ]
        panels.append(Panel(label, flat, sorted(methods, key=lambda m: natural(m.label))))
    return sorted(panels, key=lambda panel: natural(panel.label))
