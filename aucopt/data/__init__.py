"""Bundled tables, file readers, features and splits."""
