"""Turning a study's stored runs into a written report. Nothing here fits a model."""
