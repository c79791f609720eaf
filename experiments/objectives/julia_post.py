"""Reproduce a blog post that maximises the AUC with Nelder-Mead, into results/julia_post/.

    python -m experiments.objectives.julia_post [FOLDER]

The post is "AUC as an objective function: with Julia and Optim.jl package". It has four steps.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from aucopt import NelderMeadAUC, Table, roc_auc
from aucopt.data.datasets.bundled import load_bundled, load_credit
from aucopt.data.features.learning import Features
from aucopt.data.splits.split import Split
from aucopt.data.splits.splitters import Holdout, NoSplit
from aucopt.figures.histogram import Scored, run_histogram
from aucopt.figures.style import png
from aucopt.report.numbers import p_text, signed
from aucopt.solvers.nelder_mead import nelder_mead
from aucopt.statistics.estimate import corrected_t_test
from experiments.common.pages import table_text
from experiments.common.paths import RESULTS

N_SPLITS = 20
HEADER = ["", "The post", "aucopt"]


def rosenbrock(point: Any) -> float:
    """Return Rosenbrock's function at a point. Its minimum is 0, at (1, 1)."""
    return (1 - point[0]) ** 2 + 100 * (point[1] - point[0] ** 2) ** 2


def line_error(point: Any) -> float:
    """Return the squared error of a slope and an intercept on three points of y = 3x + 10."""
    x = np.array([1.0, 2.0, 3.0])
    return np.sum((3 * x + 10 - (point[0] * x + point[1])) ** 2)


def point_text(point: Any) -> str:
    return ", ".join(f"{value:.10f}" for value in point)


def toy_section(function: Any, printed: list[str]) -> str:
    """Minimise a function by Nelder-Mead, and tabulate the result beside what the post printed."""
    found = nelder_mead(function, np.zeros(2))
    ours = [point_text(found.point), f"{found.value:.6e}", str(found.iterations), str(found.calls)]
    names = ["Minimizer", "Minimum", "Iterations", "Calls"]
    return table_text(HEADER, [list(row) for row in zip(names, printed, ours, strict=True)])


def fit_and_score(model: Any, table: Table, split: Split) -> list[Scored]:
    """Fit a model to a split's training rows, and return its scores on the train and test rows."""
    encoding = Features().fit(table, split.train)
    model.fit(encoding.transform(table.features_of(split.train)), table.positive[split.train])
    parts = []
    for name, rows in (("train", split.train), ("test", split.test)):
        if len(rows):
            scores = model.decision_function(encoding.transform(table.features_of(rows)))
            title = f"{name}: AUC {roc_auc(table.positive[rows], scores):.4f}"
            parts.append(Scored(title, table.positive[rows], scores, None))
    return parts


def iris(folder: Path) -> str:
    """Reproduce the post's fit on iris: save its histogram, and return the section's text."""
    table = load_bundled("iris")
    model = NelderMeadAUC()
    # The post divides by the sample standard deviation.
    X = ((table.features - table.features.mean()) / table.features.std()).to_numpy()
    scores = model.fit(X, table.positive).decision_function(X)
    won = (scores[table.positive, None] > scores[~table.positive]).sum()
    rows = [
        ["Minimizer (first two)", "0.0268828865, -0.0041074544", point_text(model.minimizer_[:2])],
        ["Pairs won, of 5,000", "4156", str(won)],
        ["AUC", "0.8312", f"{roc_auc(table.positive, scores):.4f}"],
        ["Iterations", "94", str(model.n_iter_)],
        ["Calls", "238", str(model.n_calls_)],
    ]
    parts = fit_and_score(model, table, NoSplit()(table, 0))
    image = png(run_histogram, "Nelder-Mead on iris", parts, ("other", "versicolor"))
    (folder / "iris.png").write_bytes(image.content)
    return f"{table_text(HEADER, rows)}\n\n![Scores on iris](iris.png)"


def credit(folder: Path) -> str:
    """Compare Nelder-Mead with logistic regression on credit, and return the section's text."""
    table = load_credit()
    models = {
        "logistic": LogisticRegression(C=np.inf, solver="newton-cholesky"),
        "nelder_mead": NelderMeadAUC(),
    }
    # The axes are the model, train or test, and the split.
    aucs = np.empty((len(models), 2, N_SPLITS))
    for seed in range(N_SPLITS):
        split = Holdout()(table, seed)
        for index, (name, model) in enumerate(models.items()):
            parts = fit_and_score(model, table, split)
            aucs[index, :, seed] = [roc_auc(part.positive, part.scores) for part in parts]
            if seed == 0:
                image = png(run_histogram, f"{name} on credit", parts, ("paid", "default"))
                (folder / f"credit_{name}.png").write_bytes(image.content)

    def cells(values: Any) -> list[str]:
        return [f"{part.mean():.4f} ± {part.std(ddof=1):.4f}" for part in values]

    gain = aucs[1] - aucs[0]
    test = corrected_t_test(gain[1], len(split.test) / len(split.train))
    rows = [
        ["Logistic regression", "0.7540 (test)", *cells(aucs[0])],
        ["Nelder-Mead", "0.7628 (train)", *cells(aucs[1])],
        ["Paired difference", "not given", *cells(gain)],
    ]
    return f"""\
The post sets Nelder-Mead's training AUC against logistic regression's test AUC, on one unseeded
split. Here both get the same {N_SPLITS} stratified 70/30 splits, scaled on training rows only
(mean ± standard deviation).

{table_text(["", "The post", "Train AUC", "Test AUC"], rows)}

Like for like, Nelder-Mead's test AUC differs from logistic regression's by {signed(test.estimate)}
(95% interval {signed(test.low)} to {signed(test.high)}, p {p_text(test.p_value)}, Nadeau-Bengio
corrected t-test). The histograms show the first split.

![Logistic regression's scores](credit_logistic.png)

![Nelder-Mead's scores](credit_nelder_mead.png)"""


def main() -> None:
    default = RESULTS / "julia_post"
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else default
    folder.mkdir(parents=True, exist_ok=True)
    steps = {
        "Rosenbrock's function": toy_section(
            rosenbrock, ["0.9999634355, 0.9999315506", "3.525527e-09", "60", "117"]
        ),
        "A line fit": toy_section(
            line_error, ["2.9999608124, 10.0000568624", "4.459737e-09", "61", "121"]
        ),
        "Iris, versicolor against the rest": iris(folder),
        "Credit default": credit(folder),
    }
    text = "# The Julia post, reproduced\n\n"
    text += "Written by `python -m experiments.objectives.julia_post`.\n"
    text += "".join(f"\n## {title}\n\n{body}\n" for title, body in steps.items())
    (folder / "report.md").write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
