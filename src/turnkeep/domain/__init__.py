"""The nouns, events and errors of Turnkeep: types and rules, with no I/O."""
