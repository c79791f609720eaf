"""The peer of ``experiment=compare dataset=credit``: the same fits, and nothing else."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer, StandardScaler
from sklearn.svm import LinearSVC

import aucopt
from aucopt.data.bundled import load_credit

table = load_credit()
for seed in range(10):
    X, X_test, y, y_test = train_test_split(
        table.features.to_numpy(),
        table.positive,
        test_size=0.3,
        stratify=table.positive,
        random_state=seed,
    )
    scaler = StandardScaler().fit(X)
    X, X_test = scaler.transform(X), scaler.transform(X_test)
    logistic = {"C": np.inf, "solver": "newton-cg", "tol": 1e-7, "max_iter": 200}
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
