"""The models that serve documents: embedders, rerankers and transcribers, local or behind a service."""

from turnkeep.models.aides.contract import Embedder, Probe, Reranker, Transcriber, Vectors
from turnkeep.models.aides.names import embedder, reranker, transcriber

__all__ = ["Embedder", "Probe", "Reranker", "Transcriber", "Vectors", "embedder", "reranker", "transcriber"]
