"""Where an agent works: workspaces, their checkpoints, and the isolation around its programs."""
