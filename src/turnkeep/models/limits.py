"""How much a provider may send before it is taken to have run away."""

from turnkeep.models.contract import ModelError

MAX_ANSWER_CHARACTERS = 4_000_000
MAX_PIECE_BYTES = 16 * 2**20
CALL_WEIGHT = 1000
"""The characters that a tool call counts for by itself, so that endless empty calls reach the limit too."""


def check_answer(characters: int) -> None:
    if characters > MAX_ANSWER_CHARACTERS:
        message = f"The model's answer passed the limit of {MAX_ANSWER_CHARACTERS:,} characters."
        raise ModelError("model_refused", message)


def check_piece(size: int) -> None:
    """A piece is what must be held whole before it can be read: a line, an event or a JSON body."""
    if size > MAX_PIECE_BYTES:
        message = f"One piece of the model's reply passed the limit of {MAX_PIECE_BYTES // 2**20} MiB."
        raise ModelError("model_refused", message)
