"""What a run stores: its format, its identity and the atomic store."""
