"""What a model is shown: history made into a valid request, measured, and compacted to fit."""
