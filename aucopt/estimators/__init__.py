"""The scikit-learn estimators, each a loss joined to a solver, and adapters for any library's."""
