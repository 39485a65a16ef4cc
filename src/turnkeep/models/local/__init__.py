"""Models that run on this machine, with llama.cpp."""

from turnkeep.models.local.model import LocalModel

__all__ = ["LocalModel"]
