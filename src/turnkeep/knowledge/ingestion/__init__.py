"""The background work that makes stored files searchable, and erases those that were deleted.

Its queue is the `contents` table, so a start takes up whatever a crash left.
"""
