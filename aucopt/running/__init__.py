"""From one run's settings to its record. A change here refits stored runs."""
