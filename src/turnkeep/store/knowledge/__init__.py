"""Queries on knowledge bases, documents, their index, and memory."""
