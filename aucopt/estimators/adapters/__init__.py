"""The adapters, which say how a study fits each library's estimators and what it may assume."""
