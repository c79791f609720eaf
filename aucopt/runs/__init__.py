"""From one config to one fit to one record."""
