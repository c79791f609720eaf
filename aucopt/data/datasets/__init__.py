"""The ways to get a `Table`: a DataFrame, a file, a bundled or a synthetic table."""
