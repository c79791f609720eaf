"""One small table with every kind of target, and the changes to it that must change no figure.

Each row is a `person`. People belong to `user`s, of whom there are many, and to one of a few
`site`s. The first four months train, and the last four are tested.
"""

from functools import cache

import numpy as np
import pandas as pd

NUMBERS = ["a", "b", "c", "d"]
LABELS = ["tag_0", "tag_1", "tag_2"]
HORIZON = 6
_MONTHS, _USERS_IN_A_MONTH, _PEOPLE_OF_A_USER = 8, 9, 5

_TARGETS = {
    "two classes": {"target": "bad"},
    "grades": {"target": "grade", "ordered": True},
    "censored times": {"target": "months", "event": "ended"},
    "a horizon": {"target": "months", "event": "ended", "horizon": HORIZON},
}
# The roles that make each kind of target, as `compare` takes them.
KINDS = {
    **_TARGETS,
    "classes against the rest": {"target": "species", "multi_class": "ovr"},
    "classes one against one": {"target": "species", "multi_class": "ovo"},
    "labels": {"target": LABELS},
    # With 30 groups or more the groups are a sample, and with fewer their rows are.
    **{f"{name} in many groups": own | {"within": "user"} for name, own in _TARGETS.items()},
    **{f"{name} in few groups": own | {"within": "site"} for name, own in _TARGETS.items()},
}
MANY_SCORES = ["classes against the rest", "classes one against one", "labels"]


def _drawn(places, seed, slopes):
    """Give features, targets and two existing scores to rows whose roles are settled."""
    rng, n = np.random.default_rng(seed), len(places)
    # Few values in each column give trees the same bins, however often a row occurs. No two rows
    # are equal, since a study would take them for one person.
    cells = np.random.default_rng(0).permutation(7**4)[seed::3]
    X = np.column_stack(np.unravel_index(cells[:n], (7,) * 4)) - 3.0
    signal = X @ slopes
    risk = signal + rng.logistic(size=n)
    lasts, followed = 8 * np.exp(-risk / 2), rng.uniform(2, 25, n)
    frame = places.assign(**dict(zip(NUMBERS, X.T, strict=True)))
    frame["shop"] = rng.choice(["mall", "online", "street"], n, p=rng.dirichlet([8, 8, 8]))
    frame["bad"] = 1 * (risk > 0.4)
    frame["grade"] = np.digitize(risk, [-1.5, 0, 1.5])
    frame["months"], frame["ended"] = np.minimum(lasts, followed).round(3), 1 * (lasts < followed)
    leanings = np.column_stack([signal, 0.5 * X[:, 1], -signal / 2])
    frame["species"] = (leanings + rng.gumbel(size=(n, 3))).argmax(axis=1)
    frame[LABELS] = 1.0 * (leanings + rng.logistic(size=(n, 3)) > 0.5)
    frame.loc[rng.random(n) < 0.1, LABELS[0]] = np.nan
    # Eighths tie now and then, and stay exact when a whole number is added.
    frame["old"] = np.round(8 * (signal + rng.normal(size=n))) / 8
    frame["new"] = np.round(8 * (signal + 0.5 * X[:, 3] + rng.normal(size=n))) / 8
    return frame


@cache
def _people():
    person = np.arange(_MONTHS * _USERS_IN_A_MONTH * _PEOPLE_OF_A_USER)
    user = person // _PEOPLE_OF_A_USER
    month = user // _USERS_IN_A_MONTH + 1
    places = pd.DataFrame({"person": person, "user": user, "site": person % 3})
    places["day"] = [f"2024-{number:02}-15" for number in month]
    places["region"] = np.where(user % 2, "north", "south")
    places["fold"] = np.where(month > _MONTHS / 2, 0, -1)
    frame = _drawn(places, 0, np.array([0.7, -0.4, 0.15, 0.0]))
    # Weights go with the features and the target, so that losing them moves every figure.
    chance = np.where((frame["b"] > 0) == (frame["bad"] == 1), 0.55, 0.15)
    return frame.assign(weight=1.0 + np.random.default_rng(1).binomial(2, chance))


def weighted():
    """Return one row for each person, with a weight of 1, 2 or 3."""
    return _people().copy()


def repeated(frame):
    """Return each row as often as its weight says, with no weights."""
    rows = frame.index.repeat(frame["weight"].astype(int))
    return frame.loc[rows].drop(columns="weight").reset_index(drop=True)


def padded(frame, seed=1):
    """Return the weighted rows, with a stranger of weight 0 in the place of each repeat.

    The table is then as long as the repeated one, in each group and month. So what rightly counts
    rows is the same in both, such as the inner folds and the overlap of splits. The strangers
    follow another law, and must leave no trace.
    """
    rows = frame.loc[frame.index.repeat(frame["weight"].astype(int))].reset_index(drop=True)
    is_repeat = rows["person"].duplicated()
    strangers = _drawn(rows[is_repeat], seed, np.array([-0.7, 0.0, 0.3, 1.5]))
    return pd.concat([rows[~is_repeat], strangers.assign(weight=0.0)]).sort_index()


def shifted(frame, within, columns):
    """Add to those columns a whole number of each group's own, which is far above their spread."""
    rng = np.random.default_rng(2)
    constants = rng.permutation(frame[within].max() + 1) * 7.0 - 11
    return frame.assign(**{name: frame[name] + constants[frame[within]] for name in columns})


def training_rows(frame):
    return frame[frame["fold"] < 0]


def held_out_rows(frame):
    return frame[frame["fold"] == 0]
