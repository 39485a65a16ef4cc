"""Documents made searchable: ingestion, the index, search, attachments and memory."""
