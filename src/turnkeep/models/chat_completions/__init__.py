"""OpenAI's chat-completions protocol, as the many servers that speak it really do."""

from turnkeep.models.chat_completions.model import ChatCompletions
from turnkeep.models.endpoint import Endpoint

__all__ = ["ChatCompletions", "Endpoint"]
