"""How much one checkpoint may hold. Beyond that it fails, before any content is read."""

ENTRIES = 500_000
DEPTH = 100
FILE_BYTES = 4 * 2**30
TOTAL_BYTES = 16 * 2**30

IGNORE_FILE_BYTES = 256 * 2**10
IGNORE_SECONDS_PER_NAME = 1.0
IGNORE_SECONDS = 120.0
