"""From records to comparisons, segments and contributions."""
