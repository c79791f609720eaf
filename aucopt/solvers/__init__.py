"""Optimisers. They know nothing of tables, files or configs."""
