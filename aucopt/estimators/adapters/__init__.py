"""What a study may assume of each library's estimators."""
