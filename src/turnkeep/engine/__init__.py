"""The one loop behind every door: accept a prompt, dispatch its turn, advance it, and feed its readers."""
