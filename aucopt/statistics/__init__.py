"""Statistical tests and confidence intervals. docs/statistics.md explains when each applies."""
