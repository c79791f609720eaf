"""A plain pandas and scikit-learn script, which commands.py times beside a run on a large CSV."""

import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

frame = pd.read_csv("large.csv", engine="pyarrow")
y = frame.pop("bad").to_numpy()
X = pd.get_dummies(frame, drop_first=True, dtype=float).to_numpy()
train, test = train_test_split(np.arange(len(y)), test_size=0.3, stratify=y, random_state=0)
X = StandardScaler().fit(X[train]).transform(X)
model = LogisticRegression(C=np.inf, solver="newton-cg", tol=1e-7).fit(X[train], y[train])
scores = model.decision_function(X)
print(roc_auc_score(y[train], scores[train]), roc_auc_score(y[test], scores[test]))
if "--scores" in sys.argv:
    pd.DataFrame({"label": y, "score": scores}).to_csv("scores.csv")
