"""Lets `python -m turnkeep` stand for the `turnkeep` command."""

from turnkeep.cli import main

main()
