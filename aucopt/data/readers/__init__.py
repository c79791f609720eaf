"""From a file's bytes to a frame of raw cells."""
