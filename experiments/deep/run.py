"""Fits the images and texts of docs/study-plan.md. Resumable; the fits are kept in .cache/."""

from itertools import product

from joblib import Parallel, delayed
from tqdm import tqdm

from experiments.deep.sources import CREDITS, encoded
from experiments.deep.tasks import CASES, SEEDS, fits
from experiments.deep.training import RATES

if __name__ == "__main__":
    for name in CREDITS:
        encoded(name)
    jobs = list(product(CASES, RATES, SEEDS))
    done = Parallel(-1, return_as="generator")(delayed(fits)(*job) for job in jobs)
    list(tqdm(done, total=len(jobs), mininterval=10))
