"""Fit networks to the images and texts of docs/study-plan.md.

    python -m experiments.deep.run

The fits are kept in .cache/, and resume if they are stopped. answers.py then reports on them.
"""

from itertools import product

from joblib import Parallel, delayed
from tqdm import tqdm

from experiments.deep.sources import CREDITS, encoded
from experiments.deep.tasks import CASES, SEEDS, Case, fits
from experiments.deep.training import METHODS


def fit_all_methods(case: Case, seed: int) -> None:
    """Fit every method to one task in one process, so that they share the CNN's warm-up."""
    for method in METHODS:
        fits(case, method, seed)


def main() -> None:
    # Each source is encoded and cached first, so that the workers do not all encode it at once.
    for name in CREDITS:
        encoded(name)
    jobs = list(product(CASES, SEEDS))
    done = Parallel(-1, return_as="generator")(delayed(fit_all_methods)(*job) for job in jobs)
    list(tqdm(done, total=len(jobs), mininterval=10))


if __name__ == "__main__":
    main()
