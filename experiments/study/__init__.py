"""The study behind docs/findings.md: its tables, its parts and its answers."""
