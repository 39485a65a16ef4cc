"""Sending prompts: new ones, and ones in place of an earlier turn."""

from dataclasses import dataclass, replace
from uuid import UUID

from turnkeep.access.vault import Vault
from turnkeep.domain.agents import AgentFields
from turnkeep.domain.errors import ConflictError
from turnkeep.domain.identity import Caller
from turnkeep.domain.turns import MAX_PROMPT_CHARACTERS, EditedTurn, NewTurn, Turn, TurnOptions
from turnkeep.engine.accept import Accepted, Submission, Unclaimed, accept, receive
from turnkeep.engine.agents import check_model
from turnkeep.engine.feed import Feed
from turnkeep.engine.files import Files
from turnkeep.engine.hooks import HookRejectedError, Hooks, Subject
from turnkeep.engine.knowledge import Attachments
from turnkeep.engine.retries import Retry
from turnkeep.engine.streams import Stream
from turnkeep.engine.tools.toolbox import Toolbox
from turnkeep.engine.typed import TooLate
from turnkeep.models.catalog import Models
from turnkeep.store.database import Database

_CHECKED_OPTIONS = {"model", "mcp_servers", "skills", "client_tools"}


@dataclass(frozen=True, slots=True)
class Sent:
    turn: Turn
    stream: Stream
    """The turn's events. It costs nothing if it is not read."""
    went_to_gate: bool


async def screen_prompt(hooks: Hooks, subject: Subject, prompt: str) -> str:
    prompt = await hooks.run("prompt", subject, prompt)
    if not prompt.strip():
        raise HookRejectedError("A hook left nothing of the prompt.")
    if len(prompt) > MAX_PROMPT_CHARACTERS:
        raise HookRejectedError(f"A hook made the prompt longer than {MAX_PROMPT_CHARACTERS:,} characters.")
    return prompt


class Sender:
    def __init__(
        self,
        database: Database,
        feed: Feed,
        models: Models,
        hooks: Hooks,
        toolbox: Toolbox,
        vault: Vault,
        files: Files,
        attachments: Attachments,
    ) -> None:
        self._attachments = attachments
        self._files = files
        self._toolbox = toolbox
        self._vault = vault
        self._database = database
        self._feed = feed
        self._models = models
        self._hooks = hooks

    async def send(
        self, caller: Caller, session_id: UUID, new: NewTurn, retry: Retry, *, chat: str | None = None
    ) -> Sent:
        idempotency = retry.of(caller, new.model_dump_json(exclude_defaults=True))
        submission = Submission(
            new.prompt,
            new.options,
            idempotency,
            new.delivery,
            new.expected_turn_id,
            automated=new.automated,
            for_gate=new.for_gate,
            # A gate takes no files, so a message that has some answers none.
            chat=None if new.attachments or new.attachment_ids else chat,
            files=new.attachments,
        )
        return await self._submit(caller, session_id, submission, retry.seen)

    async def resend(
        self, caller: Caller, session_id: UUID, turn_id: UUID, new: EditedTurn | TurnOptions, retry: Retry
    ) -> Sent:
        """Start a branch beside a turn, with its prompt or an edited one. The old branch stays."""
        idempotency = retry.of(caller, f"{turn_id} {new.model_dump_json(exclude_defaults=True)}")
        prompt = new.prompt if isinstance(new, EditedTurn) else None
        submission = Submission(prompt, new.options, idempotency, replaces=turn_id)
        return await self._submit(caller, session_id, submission, retry.seen)

    async def _submit(self, caller: Caller, session_id: UUID, submission: Submission, seen: int) -> Sent:
        stream = Stream(self._database, self._feed, caller, session_id)
        accepted = await self._accept(caller, session_id, submission)
        if accepted.after is None:
            await stream.open(accepted.turn.id, after=seen)
        else:
            stream.attach(accepted.turn.id, after=accepted.after)
        return Sent(accepted.turn, stream, accepted.went_to_gate)

    async def _accept(self, caller: Caller, session_id: UUID, submission: Submission) -> Accepted:
        # A retry is owed its turn, and a gate its answer, whatever a hook or a check would say of them.
        must_ask = self._hooks.exist("prompt") or bool(
            submission.files or submission.options.keys() & _CHECKED_OPTIONS
        )
        received = await self._database.write(
            receive, self._vault, caller, session_id, submission, admit=submission.is_new and not must_ask
        )
        if isinstance(received, Unclaimed):
            received = await self._after_hooks(
                caller, session_id, replace(submission, prompt=received.prompt)
            )
        if isinstance(received, Accepted):
            return received
        raise ConflictError(
            "credential_expired",
            "The request for a credential has expired. This message was not stored, in case it is the secret. "
            "If it was not, send it again.",
        )

    async def _after_hooks(
        self, caller: Caller, session_id: UUID, submission: Submission
    ) -> Accepted | TooLate:
        check_model(self._models, caller, submission.options.get("model"))
        await self._toolbox.check(caller, AgentFields().choices(TurnOptions(**submission.options)))
        prompt, options = submission.prompt, submission.options
        if prompt and prompt.strip():
            prompt = await screen_prompt(self._hooks, Subject(caller.user_pk, session_id), prompt)
        if submission.files:
            stored = await self._attachments.add_inline(caller, session_id, submission.files)
            options = options | {"attachment_ids": [*options.get("attachment_ids", ()), *map(str, stored)]}

        screened = replace(submission, prompt=prompt, options=options)
        return await self._files.moving(
            caller,
            session_id,
            lambda mover: self._database.write(accept, self._vault, caller, session_id, screened, mover),
        )
