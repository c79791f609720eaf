"""The lines that a command prints about a table and about a single run."""

from typing import Any

import msgspec

from aucopt.core.errors import counted
from aucopt.core.terminal import plain_signs
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import metric_of
from aucopt.records.data_wording import pairs_in_words, rows_in_words
from aucopt.records.record import Data, Record, Search
from aucopt.running.request import Outcome


def describe_data(name: str, summary: dict[str, Any], warnings: list[str]) -> str:
    """Describe a table for the terminal: its size, its columns, and any notes and warnings."""
    data = msgspec.convert(summary, Data)
    which = {"binary": f" ({data.labels[1]!r})", "censored": f" (the event is {data.labels[1]!r})"}
    if data.test_set:
        name += f", with {data.test_set}"
    lines = [
        f"{name}: {rows_in_words(data)}{which.get(data.kind.target, '')}; "
        f"{data.numeric_columns:,} numeric and {data.categorical_columns:,} categorical columns"
    ]
    lines += [
        f"  {note}" for note in [pairs_in_words(data), *data.notes] if note and note not in warnings
    ]
    return "\n".join(lines + [f"  warning: {warning}" for warning in warnings])


def _test_line(record: Record) -> str:
    if record.test_auc is None:
        return "none (every row trained)"
    if not (interval := record.test_interval):
        return f"{record.test_auc:.4f}  (no interval: a class has too few test rows or groups)"
    ends = f"{interval.low:.4f} to {interval.high:.4f}"
    return f"{record.test_auc:.4f}  (95% {interval.method} interval {ends})"


def _fit_line(record: Record) -> str:
    solver = record.solver
    details = [solver["stop_reason"]] if "stop_reason" in solver else []
    if "iterations" in solver:
        details.append(counted(solver["iterations"], "iteration"))
    if "duality_gap" in solver:
        details.append(f"duality gap {solver['duality_gap']:.1e}")
    if solver.get("proven_optimal") is False:
        details.append("not proven optimal")
    states = {True: "converged", False: "NOT CONVERGED", None: "convergence not reported"}
    line = f"{record.fit_seconds:.3f} s, {states[record.converged]}"
    return f"{line} ({', '.join(details)})" if details else line


def _tuning_line(search: Search) -> str:
    parts = [", ".join(f"{key}={value}" for key, value in search.chosen.items())]
    if len(search.candidates) < search.grid_size:
        parts.append(
            f"the grid of {search.grid_size} points was thinned to {len(search.candidates)} "
            "(tuning.candidates)"
        )
    else:
        parts[0] += f", the best of {counted(search.grid_size, 'setting')}"
    if search.at_edge:
        parts.append(f"{' and '.join(search.at_edge)} at the edge of the grid")
    return "; ".join(parts)


def describe_run(outcome: Outcome) -> str:
    """Describe a finished run for the terminal: its figures, its fit and its files."""
    record = outcome.run.record
    fold = "" if record.fold is None else f", fold {record.fold}"
    title = f"{record.objective}, {record.config['split']['name']} split, seed {record.seed}{fold}"
    if outcome.reused:
        title += " (stored result; overwrite=true fits again)"
    measure = record.data.kind.title
    facts = {
        f"train {measure}": "none" if record.train_auc is None else f"{record.train_auc:.4f}",
        f"test {measure}": _test_line(record),
    }
    metric = metric_of(record.config["metric"])
    if metric != AUC and record.test_auc is not None:
        facts["metric"] = f"test {metric.title} {outcome.run.measure(metric, 'test'):.4f}"
    if not record.is_existing_score:
        facts["fit"] = _fit_line(record)
    if record.tuning:
        facts["tuned"] = _tuning_line(record.tuning)
    if record.no_model_reason and not record.is_existing_score:
        facts["model"] = f"No portable model was stored: {record.no_model_reason}"
    facts["files"] = str(outcome.run.folder)
    width = max(10, *map(len, facts))
    lines = [f"  {name:<{width}} {text}" for name, text in facts.items()]
    return plain_signs("\n".join([title, *lines]))
