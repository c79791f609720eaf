"""Fit the methods of docs/study-plan.md to the real tables.

    python -m experiments.study.run [PART ...] [--table NAME ...]

The fits resume if they are stopped. Each part of the study gets one short CSV file in
results/study/. If tables are named, the other tables' rows in those files stay as they are.
"""

import argparse

from experiments.study.parts import PARTS, run, run_few_rows


def main() -> None:
    names = [*PARTS, "few_rows"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(names))
    parser.add_argument("--table", nargs="+", default=[])
    arguments = parser.parse_args()
    unknown = set(arguments.parts) - set(names)
    if unknown:
        raise SystemExit(f"There is no part {min(unknown)!r}. Choose from {', '.join(names)}.")
    for name in arguments.parts or names:
        if name in PARTS:
            run(name, PARTS[name], arguments.table)
        else:
            run_few_rows()


if __name__ == "__main__":
    main()
