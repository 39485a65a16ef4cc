"""The HTTP door. It translates requests into calls on the engine, and decides nothing itself."""
