"""Typed settings, from conf/ or from arguments."""
