"""One small network, trained on all pairs and on cross-entropy. Needs the torch extra."""

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin

import aucopt
from aucopt.nn import AllPairsLoss


class Network(ClassifierMixin, BaseEstimator):
    def __init__(self, pairs=True, steps=150, random_state=None):
        self.pairs, self.steps, self.random_state = pairs, steps, random_state

    def fit(self, X, y):
        torch.manual_seed(self.random_state)
        self.classes_ = np.unique(y)
        X, y = torch.tensor(X).float(), torch.tensor(y).float()[:, None]
        layers = torch.nn.Linear(X.shape[1], 16), torch.nn.Tanh(), torch.nn.Linear(16, 1)
        self.network_ = torch.nn.Sequential(*layers)
        loss = AllPairsLoss("logistic") if self.pairs else torch.nn.BCEWithLogitsLoss()
        optimiser = torch.optim.Adam(self.network_.parameters(), lr=0.03)
        for _ in range(self.steps):  # Each step takes the whole table as one batch.
            optimiser.zero_grad()
            loss(self.network_(X), y).backward()
            optimiser.step()
        return self

    def decision_function(self, X):
        return self.network_(torch.tensor(X).float()).detach().numpy().ravel()


methods = {"logistic": "logistic", "all pairs": Network(), "cross-entropy": Network(pairs=False)}
study = aucopt.compare("magic", methods, seeds=range(3), baseline="cross-entropy")
print(study)
print(study.report("results/network"))
