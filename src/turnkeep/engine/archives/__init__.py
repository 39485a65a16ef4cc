"""Exporting a session to a file, and importing one."""
