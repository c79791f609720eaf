"""A bare loop that makes the same fits as a comparison on the credit table, and nothing else.

commands.py times this script, to show how much a real study adds to its fits.
"""

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sklearn.svm import LinearSVC

import aucopt
from aucopt.data.datasets.bundled import load_credit
from aucopt.data.splits.splitters import Holdout

table = load_credit()
for seed in range(10):
    split = Holdout()(table, seed)
    rows = table.features.to_numpy()
    X, X_test = rows[split.train], rows[split.test]
    y, y_test = table.positive[split.train], table.positive[split.test]
    scaler = StandardScaler().fit(X)
    X, X_test = scaler.transform(X), scaler.transform(X_test)
    # This C gives logistic regression the penalty that aucopt's default l2 gives the other losses.
    matching_c = 1 / (2e-3 * len(y) * y.mean() * (1 - y.mean()))
    logistic = {"C": matching_c, "solver": "newton-cg", "tol": 1e-7, "max_iter": 200}
    for model in (
        LogisticRegression(**logistic),
        make_pipeline(QuantileTransformer(n_quantiles=200), LogisticRegression(**logistic)),
        LinearSVC(max_iter=10_000),
        aucopt.PairwiseLogistic(),
        aucopt.PairwiseHinge(),
        aucopt.PairwiseSquaredHinge(),
        aucopt.NelderMeadAUC(),
        aucopt.AUCSearch(random_state=seed),
    ):
        print(roc_auc_score(y_test, model.fit(X, y).decision_function(X_test)))
