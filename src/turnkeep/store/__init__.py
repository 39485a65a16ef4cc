"""Durable state: the schema, its migrations, and queries by noun."""
