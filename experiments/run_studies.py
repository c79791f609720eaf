"""Fits the real tables of docs/study-plan.md.

    python experiments/run_studies.py [PART ...]

Resumable. Writes one short CSV file for each part into results/study/.
"""

import sys

from study.parts import PARTS, run

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(f"There is no part {min(unknown)!r}. Choose from {', '.join(PARTS)}.")
    for name in sys.argv[1:] or PARTS:
        run(name, PARTS[name])
