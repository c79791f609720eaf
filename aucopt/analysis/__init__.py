"""The statistics of a stored study: its runs are grouped, paired and tested, and never fitted."""
