"""The one place where stored history becomes a request that every provider accepts."""

from collections.abc import Iterable, Sequence

from turnkeep.domain.log import Transcript
from turnkeep.domain.messages import AssistantMessage, Message, UserMessage
from turnkeep.models.contract import Model, ModelError
from turnkeep.store.turns import TurnRecord

Exchange = list[Message]
"""One turn, as a model reads it."""

_NO_ANSWER = AssistantMessage("(No answer was given.)")

# The provider turned down the very content of such a turn. Sent again, it would fail every later turn too.
_POISONOUS = ("model_refused", "context_overflow")

# What a chat template puts around each message.
_TOKENS_PER_MESSAGE = 8


def exchange(turn: TurnRecord, transcript: Transcript) -> Exchange:
    """A turn's messages: they begin with the user, take turns, and end with the agent if the turn has ended."""
    if turn.error and turn.error["code"] in _POISONOUS:
        return []

    messages = _alternating([UserMessage(turn.prompt), *transcript.messages])
    if turn.ended_at and isinstance(messages[-1], UserMessage):
        messages.append(_NO_ANSWER)
    return messages


def _alternating(messages: Iterable[Message]) -> list[Message]:
    """Strict providers refuse an empty message, and two in a row from the user."""
    kept: list[Message] = []
    for message in messages:
        if isinstance(message, AssistantMessage) and not message.text.strip() and not message.tool_calls:
            continue
        if isinstance(message, UserMessage) and kept and isinstance(previous := kept[-1], UserMessage):
            kept[-1] = UserMessage(f"{previous.text}\n\n{message.text}", previous.images + message.images)
        else:
            kept.append(message)
    return kept


async def fit(model: Model, instructions: str, exchanges: Sequence[Exchange]) -> list[Message]:
    """The newest whole turns that leave room in the model's window for an answer."""
    window = await model.context_window()
    room = window - min(window // 4, 8192)
    texts = [instructions] + [message.text for each in exchanges for message in each]
    if sum(len(text.encode()) + _TOKENS_PER_MESSAGE for text in texts) <= room:
        return [message for each in exchanges for message in each]

    sizes = [size + _TOKENS_PER_MESSAGE for size in await model.count_tokens(texts)]
    room -= sizes[0]
    kept: list[Exchange] = []
    for each in reversed(exchanges):
        room -= sum(sizes.pop() for _ in each)
        if room < 0:
            break
        kept.append(each)

    if not kept:
        raise ModelError("context_overflow", f"The prompt is too long for this model's {window:,} tokens.")
    return [message for each in reversed(kept) for message in each]
