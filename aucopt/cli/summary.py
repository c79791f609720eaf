"""What a run prints."""

from typing import Any

from aucopt.core.terminal import plain_signs
from aucopt.metrics.builtin import AUC
from aucopt.metrics.choice import metric_of
from aucopt.records.grid_edges import remarks
from aucopt.records.record import Record
from aucopt.running.job import Outcome


def describe_data(name: str, data: dict[str, Any], warnings: list[str]) -> str:
    lines = [
        f"{name}: {data['rows']:,} rows, {data['positives']:,} positive "
        f"({data['labels'][1]!r}); {data['numeric_columns']:,} numeric and "
        f"{data['categorical_columns']:,} categorical columns"
    ]
    lines += [f"  {note}" for note in data["notes"]]
    return "\n".join(lines + [f"  warning: {warning}" for warning in warnings])


def _test_line(record: Record) -> str:
    if record.test_auc is None:
        return "none (every row trained)"
    if not (interval := record.test_interval):
        return f"{record.test_auc:.4f}  (no interval: a class has only one test row or group)"
    if interval["low"] == interval["high"]:
        return f"{record.test_auc:.4f}  (no interval: the scores separate the classes or all tie)"
    ends = f"{interval['low']:.4f} to {interval['high']:.4f}"
    return f"{record.test_auc:.4f}  (95% {interval['method']} interval {ends})"


def _fit_line(record: Record) -> str:
    solver = record.solver
    details = [solver["stop_reason"]] if "stop_reason" in solver else []
    if "iterations" in solver:
        details.append(f"{solver['iterations']:,} iteration{'s' * (solver['iterations'] != 1)}")
    if "duality_gap" in solver:
        details.append(f"duality gap {solver['duality_gap']:.1e}")
    if solver.get("proven_optimal") is False:
        details.append("not proven optimal")
    state = "converged" if record.converged else "NOT CONVERGED"
    return f"{record.fit_seconds:.3f} s, {state}" + f" ({', '.join(details)})" * bool(details)


def describe_run(outcome: Outcome) -> str:
    record = outcome.run.record
    fold = "" if record.fold is None else f", fold {record.fold}"
    title = f"{record.objective}, {record.config['split']['name']} split, seed {record.seed}{fold}"
    if outcome.reused:
        title += " (stored result; overwrite=true fits again)"
    facts = {
        "train AUC": "none" if record.train_auc is None else f"{record.train_auc:.4f}",
        "test AUC": _test_line(record),
    }
    metric = metric_of(record.config["metric"])
    if metric != AUC and record.test_auc is not None:
        facts["metric"] = f"test {metric.title} {outcome.run.measure(metric, 'test'):.4f}"
    if not (is_existing := record.config["objective"].get("existing_score")):
        facts["fit"] = _fit_line(record)
    if record.tuning:
        facts["tuned"] = ", ".join(f"{k}={v}" for k, v in record.tuning["chosen"].items())
        facts["tuned"] += "".join(f"; {remark}" for remark in remarks(record.tuning))
    if record.no_model_reason and not is_existing:
        facts["model"] = f"No portable model was stored: {record.no_model_reason}"
    facts["files"] = str(outcome.run.folder)
    return plain_signs(
        "\n".join([title, *(f"  {name:<10} {text}" for name, text in facts.items())])
    )
