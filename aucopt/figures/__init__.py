"""Drawing Matplotlib figures from plain arrays."""
