"""The stored model: its encoding, scorer and calibration."""
