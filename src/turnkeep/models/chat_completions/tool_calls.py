"""Puts tool calls together from pieces whose indexes and ids may be missing, repeated or ever changing."""

from dataclasses import dataclass, field
from typing import Any

from turnkeep.models.chat_completions.chunks import CallPiece, Function
from turnkeep.models.limits import CALL_WEIGHT, check_answer
from turnkeep.models.output import arguments_text, is_json_object, mend


@dataclass(slots=True)
class Draft:
    name: str
    id: str = ""
    fragments: list[str] = field(default_factory=list)
    extra_content: Any = None

    @property
    def arguments(self) -> str:
        return mend("".join(self.fragments))

    @property
    def is_whole(self) -> bool:
        return bool(self.fragments) and "}" in self.fragments[-1] and is_json_object(self.arguments)


class CallDrafts:
    def __init__(self) -> None:
        self.drafts: list[Draft] = []
        self._by_index: dict[int | str, Draft] = {}
        self._by_id: dict[str, Draft] = {}
        self._size = 0

    def add(self, piece: CallPiece) -> bool:
        """Take a piece, and say whether it held anything."""
        function = piece.function or Function()
        call_id = "" if piece.id is None else str(piece.id)
        name = function.name or ""
        fragment = arguments_text(function.arguments)
        if not (call_id or name or fragment or piece.extra_content):
            return False

        draft = self._find(piece.index, call_id, named=bool(name))
        if draft is None or _starts_another(draft, call_id, name, fragment):
            draft = self._open(name)
        elif fragment.startswith("{") and draft.is_whole:
            # Some servers send "{}" before the real arguments, and some repeat the whole call at the end.
            labelled = piece.index is not None or call_id
            if labelled and draft.arguments in ("{}", fragment):
                draft.fragments.clear()
            else:
                draft = self._open(draft.name)

        if name != draft.name:
            draft.name += name
        if fragment:
            draft.fragments.append(fragment)
        draft.id = draft.id or call_id
        draft.extra_content = piece.extra_content or draft.extra_content

        self._by_id[draft.id] = draft
        if piece.index is not None:
            self._by_index[piece.index] = draft
        self._size += len(name) + len(fragment)
        check_answer(self._size)
        return True

    def _find(self, index: int | str | None, call_id: str, *, named: bool) -> Draft | None:
        known = self._by_id.get(call_id) if call_id else None
        last = self.drafts[-1] if self.drafts else None
        if index is None:
            return known or last
        if draft := self._by_index.get(index):
            return known if known and draft.id != call_id else draft
        # A new index opens a call, unless the server merely numbers the fragments of one.
        return None if named or (call_id and not known) or (last and last.is_whole) else known or last

    def _open(self, name: str) -> Draft:
        self.drafts.append(Draft(name))
        self._size += CALL_WEIGHT
        return self.drafts[-1]


def _starts_another(draft: Draft, call_id: str, name: str, fragment: str) -> bool:
    if not name or not draft.name:
        return False
    if call_id and draft.id and call_id != draft.id:
        # With a fresh id on every fragment, only the unfinished arguments show that it is one call.
        continues = name == draft.name and draft.fragments and not draft.is_whole
        return not (continues and fragment and not fragment.startswith("{"))
    return name != draft.name and bool(draft.fragments)
