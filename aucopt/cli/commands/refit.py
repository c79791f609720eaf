"""``aucopt refit``: fit a study's chosen method again, on every row."""

import argparse
import shlex
import sys
from pathlib import Path

from aucopt.core.errors import InputError


def main(name: str, words: list[str]) -> int:
    """Run ``aucopt refit`` with the words that follow it, and return the exit status."""
    parser = argparse.ArgumentParser(
        prog=name,
        description="Fit a study's method to all rows, and store it in the study <name>-final.",
    )
    parser.add_argument("study", type=Path, help="the study's folder, such as results/loans")
    parser.add_argument("method", help="its label in the report, such as pairwise_logistic")
    parser.add_argument("--dataset", help="the dataset's label, if the study has several")
    parser.add_argument("--with-test", action="store_true", help="train on a separate test set too")
    parser.add_argument("--fpr", type=float, help="set the threshold for this false-positive rate")
    arguments = parser.parse_args(words)
    from aucopt.analysis.comparison import compare_panel
    from aucopt.analysis.results import load_results
    from aucopt.analysis.selection import chosen_panel, chosen_row
    from aucopt.api.refitting import refit, stored_settings

    results = load_results(arguments.study)
    for run_name, fault in results.unreadable:
        print(
            f"warning: {arguments.study / 'runs' / run_name} is left out: {fault}", file=sys.stderr
        )
    comparison = compare_panel(chosen_panel(results, arguments.dataset, "--dataset"), results)
    row = chosen_row(comparison, arguments.method)
    if reason := row.runs[0].record.no_model_reason:
        raise InputError(f"{row.label} has no model that could be stored: {reason}")
    study = arguments.study if arguments.study.name not in ("", "..") else arguments.study.resolve()
    command = f"{name} {shlex.join(words)}"
    folder = study.with_name(f"{study.name}-final")
    run = refit(
        row,
        comparison,
        stored_settings(row.runs[0]),
        command,
        folder,
        arguments.with_test,
        arguments.fpr,
    )
    record = run.record
    state = " It did NOT CONVERGE." if record.converged is False else ""
    print(f"Fitted {row.label} to {record.split.n_train:,} rows of {record.dataset}.{state}")
    if arguments.fpr is not None:
        print(
            f"Threshold for a false-positive rate of {arguments.fpr:g}: {run.model().threshold:.6g}"
        )
    for warning in record.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    print(f"Model: {Path(run.folder or '', 'model.json')}")
    return 0
