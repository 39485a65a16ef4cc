"""Hybrid search: terms, an index in memory, ranking, and the one pipeline that every caller uses."""
