"""The parts of a report, each as plain blocks."""
