"""Building a run's checked settings from the files of ``conf/`` or from Python arguments."""
