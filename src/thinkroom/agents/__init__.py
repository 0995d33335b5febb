"""Agent logs: one reader for each format, one record type, and the estimators that work on it."""
