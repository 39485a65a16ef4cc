"""What runs in a local model's process. The server imports none of it."""
