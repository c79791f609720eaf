"""One made-up table that holds a grouped, an ordered and a censored target."""

import numpy as np
import pandas as pd

GRADES = ["poor", "fair", "good"]
KINDS = {
    "within": {"target": "click", "within": "user"},
    "ordered": {"target": "grade", "ordered": GRADES},
    "censored": {"target": "months", "event": "ended"},
    "ordered within": {"target": "amount", "ordered": True, "within": "user"},
    "censored within": {"target": "months", "event": "ended", "within": "user"},
}
_ROLES = ["click", "grade", "amount", "months", "ended", "user"]


def made_up(n_rows=480, n_users=40, seed=0):
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, n_rows))
    user = rng.integers(n_users, size=n_rows)
    level = a - 0.5 * b + noise + rng.normal(size=n_users)[user]
    end, watched = np.ceil(8 * np.exp(-level / 2)), rng.integers(0, 30, n_rows)
    columns = {"a": a, "b": b, "user": [f"u{k}" for k in user], "click": 1 * (level > 0.7)}
    columns |= {"grade": np.array(GRADES)[np.digitize(level, [-0.5, 1])]}
    columns |= {"amount": np.exp(level).round(1), "months": np.minimum(end, watched)}
    return pd.DataFrame(columns).assign(ended=1 * (end <= watched))


def table_of(kind, frame=None):
    """Without the other kinds' columns."""
    frame = made_up() if frame is None else frame
    return frame.drop(columns=[name for name in _ROLES if name not in [*KINDS[kind].values()]])


def plain_target(kind, frame):
    """The y, event and within of `brute_pairs`."""
    options = KINDS[kind]
    y = frame[options["target"]]
    y = y.map(GRADES.index) if kind == "ordered" else y
    others = (frame[options[k]].to_numpy() if k in options else None for k in ("event", "within"))
    return y.to_numpy(), *others
