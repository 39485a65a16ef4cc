"""The engine's side of tools: which ones a turn has, and how their calls are run."""
