"""Arrays in, tests and intervals out. docs/statistics.md explains when each applies."""
