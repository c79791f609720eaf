"""Fits the images and texts of docs/study-plan.md. Resumable; the fits are kept in .cache/."""

from itertools import product

from deep.sources import CREDITS, encoded
from deep.tasks import CASES, SEEDS, fits
from deep.training import RATES
from joblib import Parallel, delayed
from tqdm import tqdm

if __name__ == "__main__":
    for name in CREDITS:
        encoded(name)
    jobs = list(product(CASES, RATES, SEEDS))
    done = Parallel(-1, return_as="generator")(delayed(fits)(*job) for job in jobs)
    list(tqdm(done, total=len(jobs), mininterval=10))
