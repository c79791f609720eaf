"""The scripts that make results/. README.md says which command makes which result."""
