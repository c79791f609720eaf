"""Fits the real tables of docs/study-plan.md.

    python experiments/run_studies.py [PART ...] [--table NAME ...]

Resumable. Writes one short CSV file for each part into results/study/. With tables named, the rows
of the others stay as they are.
"""

import argparse

from study.parts import PARTS, run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--table", nargs="+", default=[])
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        raise SystemExit(f"There is no part {min(unknown)!r}. Choose from {', '.join(PARTS)}.")
    for name in arguments.parts or PARTS:
        run(name, PARTS[name], arguments.table)
