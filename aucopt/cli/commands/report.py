"""``aucopt report``: rebuild a study's report from its stored records."""

import argparse
from pathlib import Path


def main(name: str, words: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=name,
        description="Rebuild a study's report from its stored records.",
    )
    parser.add_argument("study", type=Path, help="the study's folder, such as results/credit")
    parser.add_argument("--baseline", help="the objective to compare with (default: the runs' own)")
    parser.add_argument(
        "--metric", help="auc, partial_auc or average_precision; nothing is refitted"
    )
    parser.add_argument("--max-fpr", "--max_fpr", type=float, help="where partial AUC ends")
    parser.add_argument("--margin", type=float, help="the margin of equivalence")
    arguments = parser.parse_args(words)
    from aucopt.report.build import build_report

    judging = {key: getattr(arguments, key) for key in ("metric", "max_fpr", "margin")}
    print(build_report(arguments.study, arguments.baseline, **judging))
    return 0
