"""Fit networks to the images and texts of docs/study-plan.md.

    python -m experiments.deep.run

The fits are kept in .cache/, and resume if they are stopped. answers.py then reports on them.
"""

from itertools import product

from joblib import Parallel, delayed
from tqdm import tqdm

from experiments.deep.sources import CREDITS, encoded
from experiments.deep.tasks import CASES, SEEDS, fits
from experiments.deep.training import RATES


def main() -> None:
    # Each source is encoded and cached first, so that the workers do not all encode it at once.
    for name in CREDITS:
        encoded(name)
    jobs = list(product(CASES, RATES, SEEDS))
    done = Parallel(-1, return_as="generator")(delayed(fits)(*job) for job in jobs)
    list(tqdm(done, total=len(jobs), mininterval=10))


if __name__ == "__main__":
    main()
