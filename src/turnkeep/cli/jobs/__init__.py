"""`turnkeep jobs`."""

from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Annotated
from uuid import UUID

import typer

from turnkeep.cli import options, standing_in
from turnkeep.cli.connection import connect_to_manage
from turnkeep.cli.files import prompt_from
from turnkeep.cli.jobs import tree, watching
from turnkeep.cli.paging import SHORTEST_ID, each_of, find_session, first, is_id, mention_rest
from turnkeep.cli.terminal import confirm, note, show, show_json
from turnkeep.client import Client
from turnkeep.client.routes.jobs import Task
from turnkeep.domain.errors import InvalidError
from turnkeep.domain.jobs import Job, JobKind, Mode
from turnkeep.domain.text import shorten

Id = Annotated[str, typer.Argument(metavar="ID", help="The job's id, or its first characters.")]

# As lists show it. That two ids share so much is too unlikely to read every job for.
_SURE_ID = 8

app = typer.Typer(no_args_is_help=True, help="Start, follow, steer and cancel work in the background.")


@app.command()
def start(
    prompts: Annotated[
        list[str], typer.Argument(metavar="TASK...", help="Each task in quotes; - reads one from a pipe.")
    ],
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent", metavar="ID", help="One for all tasks, one for each, or several for one task."
        ),
    ] = None,
    mode: Annotated[Mode, typer.Option(help="How several tasks work together.")] = "parallel",
    rounds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Of a debate. 2 unless given.")
    ] = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Take this session's agent, model, folder and scope.")
    ] = None,
    wait: Annotated[
        bool | None, typer.Option(help="Watch it, and print its result. With no server it always does.")
    ] = None,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Start a job, and print its id."""
    tasks = _tasks([prompt_from(each) for each in prompts], agents or [])
    if rounds and mode != "debate":
        raise InvalidError("invalid_request", "Only a debate has --rounds. Add --mode debate.")

    with watching.connect_to_run(config, data_dir, wait=wait) as client:
        session_id = None if session is None else find_session(client, session).id
        job = client.start_job(tasks, mode=mode, rounds=rounds, session_id=session_id)
        watching.see_off(client, job, wait=bool(wait))


@app.command("list")
def list_(
    only_open: Annotated[bool, typer.Option("--open", help="Only those that have not ended.")] = False,
    kind: Annotated[JobKind | None, typer.Option(help="Only this kind.")] = None,
    limit: options.Limit = 50,
    as_json: options.Json = False,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """List jobs, the newest first. The runs of routines and workflows are among them."""
    with connect_to_manage(config, data_dir) as client:
        jobs, total = first(partial(client.list_jobs, kind=kind, open=only_open or None), limit)
    nothing = (
        "There is no such job."
        if only_open or kind
        else "There are no jobs. Start one with: turnkeep jobs start TASK"
    )
    tree.show_list(jobs, nothing, as_json=as_json)
    mention_rest(len(jobs), total)
    watching.mention_if_idle(client, jobs)


@app.command("show")
def show_(
    job_id: Id, as_json: options.Json = False, data_dir: options.DataDir = None, config: options.Config = None
) -> None:
    """Print a job as a tree of its steps and of what they have delegated, and then its result."""
    with connect_to_manage(config, data_dir) as client:
        job = _find(client, job_id)
        if as_json:
            show_json(job)
        else:
            show(*tree.lines(client, job))
    watching.mention_if_idle(client, [job])


@app.command()
def watch(job_id: Id, data_dir: options.DataDir = None, config: options.Config = None) -> None:
    """Follow a job, answer what it asks, and print its result. Ctrl-C leaves it running."""
    with connect_to_manage(config, data_dir) as client:
        watching.watch(client, _find(client, job_id))


@app.command()
def feedback(
    job_id: Id,
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="What its steps are told.")],
    step: Annotated[str | None, typer.Option(metavar="NAME", help="Only for this step.")] = None,
    data_dir: options.DataDir = None,
    config: options.Config = None,
) -> None:
    """Steer a job. If it has ended, its last steps go on."""
    with connect_to_manage(config, data_dir) as client:
        job = client.give_feedback(_find(client, job_id).id, " ".join(text), step=step)
    note(f"Passed on. To follow it: turnkeep jobs watch {job.id.hex[:8]}")
    watching.mention_if_idle(client, [job])


@app.command()
def cancel(job_id: Id, data_dir: options.DataDir = None, config: options.Config = None) -> None:
    """Stop a job, and all that it has delegated."""
    with connect_to_manage(config, data_dir) as client:
        job = _find(client, job_id)
        if job.ended_at:
            note(f"Job {job.id.hex[:8]} has ended already: it is {job.status}.")
            return
        client.cancel_job(job.id)
    note(f"Cancelled job {job.id.hex[:8]}.")
    if client.address.host == "this command":
        note(f"It is listed as {job.status} until a server runs. {standing_in.SERVE}")


@app.command()
def delete(
    job_id: Id, yes: options.Yes = False, data_dir: options.DataDir = None, config: options.Config = None
) -> None:
    """Erase a job that has ended, with its sessions and notices."""
    with connect_to_manage(config, data_dir) as client:
        job = _find(client, job_id)
        confirm(f"Erase job {job.id.hex[:8]} ({shorten(job.title, 80)}) for good?", given=yes)
        client.delete_job(job.id)
    note(f"Deleted job {job.id.hex[:8]}.")


def _tasks(prompts: list[str], agents: list[str]) -> list[Task]:
    if len(agents) <= 1:
        return [Task(prompt=prompt, agent=next(iter(agents), None)) for prompt in prompts]
    if len(prompts) not in (1, len(agents)):
        raise InvalidError(
            "invalid_request",
            f"There are {len(prompts)} tasks for {len(agents)} agents. Give each agent one.",
        )
    return [Task(prompt=prompts[index % len(prompts)], agent=agent) for index, agent in enumerate(agents)]


def _find(client: Client, typed: str) -> Job:
    with suppress(ValueError):
        return client.get_job(UUID(typed))
    if len(typed) < SHORTEST_ID:
        raise InvalidError("invalid_request", f"Give at least {SHORTEST_ID} characters of the job's id.")

    matches = (job.id for job in each_of(client.list_jobs) if is_id(job.id, typed, SHORTEST_ID))
    found = set(islice(matches, 1 if len(typed) >= _SURE_ID else None))
    if not found:
        raise InvalidError("invalid_request", f"There is no job {typed}. See: turnkeep jobs list")
    if len(found) > 1:
        raise InvalidError("ambiguous", f"Several jobs begin with {typed}. Give more of the id.")
    return client.get_job(found.pop())
