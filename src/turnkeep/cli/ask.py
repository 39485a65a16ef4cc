"""`turnkeep ask`."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from turnkeep.cli import options, standing_in
from turnkeep.cli.attending import attend
from turnkeep.cli.connection import Connection, connect
from turnkeep.cli.files import TOO_LONG, piped, read_file
from turnkeep.cli.jobs.watching import let_jobs_end
from turnkeep.cli.knowledge.finding import find_base
from turnkeep.cli.paging import find_session
from turnkeep.cli.terminal import CUT_SHORT, INTERRUPTED, WAITING, complain, harmless, note, source_lines
from turnkeep.client import Answer, ApiError, Client
from turnkeep.client.routes.base import SendOptions
from turnkeep.client.waiting import pauses
from turnkeep.domain.errors import InvalidError
from turnkeep.domain.events import Delta, MessageDiscarded, MessageFinished, ToolCalled, TurnChanged
from turnkeep.domain.sessions import Session
from turnkeep.domain.turns import MAX_PROMPT_CHARACTERS, Turn
from turnkeep.scanning import spelled
from turnkeep.settings import load_settings


@dataclass(frozen=True, slots=True)
class _Question:
    text: str
    files: list[tuple[str, bytes]]
    choices: SendOptions


def ask(
    prompt: Annotated[str, typer.Argument(help="The prompt. Text from a pipe is added after it.")] = "",
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with this session. The start of its id is enough.")
    ] = None,
    files: Annotated[
        list[Path] | None, typer.Option("--file", "-f", metavar="PATH", readable=False, help="Attach a file.")
    ] = None,
    bases: Annotated[
        list[str] | None, typer.Option("--base", "-b", metavar="NAME", help="Search a knowledge base.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="ID", help="Who answers; `quick` keeps to your documents.")
    ] = None,
    data_dir: options.DataDir = None,
    model: options.Model = None,
    config: options.Config = None,
) -> None:
    """Ask one question. The answer goes to stdout, and all else to stderr."""
    settings = load_settings(config, data_dir=data_dir, model=model)
    text = "\n\n".join(part for part in ("" if prompt == "-" else prompt, piped()) if part.strip())
    attached = [(spelled(Path(path.name)), read_file(path.expanduser())) for path in files or ()]
    if not text and not attached:
        raise InvalidError(
            "invalid_request", "The prompt is empty. Give one as an argument, or through a pipe."
        )
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise TOO_LONG

    with connect(settings) as client:
        base_ids = [find_base(client, name).id for name in bases] if bases else None
        choices = SendOptions(model=model, agent=agent, knowledge_base_ids=base_ids)
        answer = _send(client, session, _Question(text, attached, choices))
        try:
            _show(client, answer)
        except KeyboardInterrupt:
            client.stop(answer.turn.session_id, answer.turn.id)
            if answer.job_id:
                let_jobs_end(client)
            note("\nStopped.")
            raise typer.Exit(INTERRUPTED) from None
    _report(answer.turn)


def _send(client: Client, typed_id: str | None, question: _Question) -> Answer:
    if typed_id is not None:
        return _go_on(client, find_session(client, typed_id), question)

    session = client.create_session(source="terminal", folder=str(Path.cwd()))
    try:
        return _go_on(client, session, question)
    except ApiError:
        client.delete_session(session.id)
        raise


def _go_on(client: Client, session: Session, question: _Question) -> Answer:
    ids = [client.add_attachment(session.id, name, data).id for name, data in question.files]
    turn = client.send(
        session.id, question.text, **question.choices | SendOptions(attachment_ids=ids or None)
    )
    # If the text was a credential, this is the turn that had waited for it, and its past is of no interest.
    return client.follow(turn, after=session.cursor)


def _show(client: Connection, answer: Answer) -> None:
    """Stream to a person. A program gets the finished answer, since a pipe cannot take text back."""
    live, was_queued = sys.stdout.isatty(), answer.turn.status == "queued"
    remark = None
    for event in answer:
        if isinstance(event, Delta) and event.type == "text.delta" and live:
            print(harmless(event.text), end="", flush=True)
        elif isinstance(event, MessageDiscarded):
            note("\nThe answer was interrupted, and starts again.")
        elif isinstance(event, MessageFinished):
            remark = CUT_SHORT.get(event.finish_reason)
        elif isinstance(event, ToolCalled):
            note(f"\nCalling {event.name}." if live and answer.text else f"Calling {event.name}.")
        elif standing_in.sets_a_routine(event) and client.address.host != "server":
            note(standing_in.NO_SCHEDULES)
        elif event.type == "turn.queued" and was_queued:
            _wait_in_the_queue(client, answer.turn)
        elif isinstance(event, TurnChanged) and event.turn.status == "waiting":
            _wait_at_the_gate(client, answer)

    if answer.text:
        ending = "" if answer.text.endswith("\n") else "\n"
        print("" if live else harmless(answer.text), end=ending, flush=True)
    for line in filter(None, [remark, *answer.turn.notes, *source_lines(answer.turn)]):
        note(line)


def _wait_at_the_gate(client: Connection, answer: Answer) -> None:
    session_id = answer.turn.session_id
    advice = f"The turn waits for you: turnkeep chat --session {session_id}"
    while True:
        for gate in answer.gates:
            attend(client, gate, advice, own_session=session_id)
        if not answer.wait_for_tasks():
            return


def _wait_in_the_queue(client: Connection, turn: Turn) -> None:
    """The gates of the turns before it are not among its own events."""
    session_id, pause = turn.session_id, pauses()
    advice = f"An earlier turn waits for you, and this one waits for it: turnkeep chat --session {session_id}"
    while client.get_turn(session_id, turn.id).status == "queued":
        own = client.list_gates(session_id).items
        if any(gate.kind == "jobs" and client.address.has_left(gate.created_at) for gate in own):
            note(f"This turn waits for an earlier one, and that for its job. {standing_in.LEFT_BEHIND}")
            raise typer.Exit(WAITING)
        for gate in client.gates_to_answer(turn) if own else ():
            attend(client, gate, advice, own_session=session_id)
        time.sleep(next(pause))


def _report(turn: Turn) -> None:
    if turn.status != "completed":
        complain(turn.error.message if turn.error else "The turn was stopped.")
        raise typer.Exit(1)
    if sys.stderr.isatty():
        note(f"To go on: turnkeep ask --session {turn.session_id}")
