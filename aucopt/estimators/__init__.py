"""scikit-learn classifiers, each a loss joined to a solver."""
