"""The main study, behind docs/findings.md: its tables, its fits and its tests."""
