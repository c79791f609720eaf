"""Small invented tables, and a quiet study of one."""

import numpy as np
import pandas as pd
from scipy.special import expit

import aucopt


def signal(n, seed=0, shift=0.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    return frame.assign(y=1 * (rng.random(n) < expit(1.5 * frame.a - frame.b + shift)))


def noise(n, seed=0):
    return signal(n, seed).assign(y=np.random.default_rng([seed, 1]).integers(2, size=n))


def lives(n=400, seed=0):
    """Whole months, of which about a third are censored. A high `a` shortens them."""
    rng, frame = np.random.default_rng(seed), signal(n, seed + 1)
    life, watched = rng.exponential(30 * np.exp(-frame.a)), rng.exponential(60, n)
    return frame.assign(y=np.ceil(np.minimum(life, watched)), ended=1 * (life < watched))


def study_of(data, methods=("logistic",), **options):
    methods = methods if isinstance(methods, dict) else list(methods)
    defaults = {"target": "y", "seeds": [0], "progress": False, "histogram": False}
    return aucopt.compare(data, methods, **defaults | options)


def sides(study):
    """The rows that trained and those that were tested, in the first run."""
    scores = study.scores()
    first = scores[scores.seed == scores.seed.min()]
    first = first[first.fold.isna() | (first.fold == 0)]
    return (first.row[first.part == part].unique() for part in ("train", "test"))
