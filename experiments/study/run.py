"""Fits the real tables of docs/study-plan.md.

    python -m experiments.study.run [PART ...] [--table NAME ...]

Resumable. Writes one short CSV file for each part into results/study/. With tables named, the rows
of the others stay as they are.
"""

import argparse

from experiments.study.parts import PARTS, run, run_few_rows

if __name__ == "__main__":
    names = [*PARTS, "few_rows"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(names))
    parser.add_argument("--table", nargs="+", default=[])
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(names):
        raise SystemExit(f"There is no part {min(unknown)!r}. Choose from {', '.join(names)}.")
    for name in arguments.parts or names:
        if name in PARTS:
            run(name, PARTS[name], arguments.table)
        else:
            run_few_rows()
