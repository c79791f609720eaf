"""Parsers that turn a table's raw cells into typed columns and a target."""
