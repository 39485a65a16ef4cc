"""The workspace tools in a process of their own, which can be an ordinary user's and can be killed."""

import asyncio
import codecs
import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from turnkeep.domain.tools import ToolContext, ToolError
from turnkeep.domain.workspaces import Grants, Workspace
from turnkeep.sandbox.isolation import Unavailable, choose_isolation
from turnkeep.settings import Settings
from turnkeep.tools.workspace import workspace_tools

needs_bubblewrap = pytest.mark.skipif(not shutil.which("bwrap"), reason="Needs the package bubblewrap.")
# An ordinary user cannot become root, so that half is simply not there for one.
USERS = ["root", "nobody"] if os.geteuid() == 0 else [pwd.getpwuid(os.geteuid()).pw_name]


async def call(name, arguments, root, *, project=False, grants=None, secrets=None, skills=None, **settings):
    """A tool's result. That of a call that failed starts with `Error: `."""

    async def extra_mounts(_):
        return {"/skills": Path(skills)} if skills else {}

    chosen = await asyncio.to_thread(lambda: Settings(**settings))
    isolation = await asyncio.to_thread(choose_isolation, chosen) if name == "shell" else None
    assert not isinstance(isolation, Unavailable), isolation
    tools = {each.name: each for each in workspace_tools(isolation, chosen.sandbox_limits, extra_mounts)}
    workspace = Workspace(uuid4(), Path(root), project, Grants(**grants or {}))
    context = ToolContext(
        "default", "owner", None, uuid4(), uuid4(), uuid4(), {}, secrets or {}, len, None, None, workspace
    )
    try:
        return await tools[name].run(arguments, context)
    except ToolError as error:
        return f"Error: {error}"


def scattered(marker):
    """A command with a process that leaves its session, ignores polite signals, and writes for a while."""
    loop = f'trap "" TERM HUP; for i in $(seq 2000); do echo {marker} >> log; sleep 0.01; done'
    return f"setsid sh -c '{loop}' & sleep 20"


def asking_the_proxy(host):
    request = rf"CONNECT {host} HTTP/1.1\r\n\r\n"
    return f"exec 3<>/dev/tcp/127.0.0.1/${{https_proxy##*:}}; printf '{request}' >&3; cat <&3"


def processes_with(marker):
    return [
        each for each in psutil.process_iter(["cmdline"]) if marker in " ".join(each.info["cmdline"] or [])
    ]


@contextmanager
def worker(user):
    with subprocess.Popen(
        [sys.executable, __file__, user],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"SERVER_SECRET": "swordfish"},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


class Bench:
    """A data folder with a workspace in it, all of which belongs to the worker's user."""

    def __init__(self, process, user, folder):
        self.process, self.user, self.folder = process, user, folder
        self.data = folder / "data"
        self.root = self.data / "workspaces" / "mine"
        self.root.mkdir(parents=True)

    def send(self, command, **options):
        if os.geteuid() == 0:
            subprocess.run(["chown", "-hR", f"{self.user}:", self.folder], check=True)
        request = {"arguments": {"command": command}, "root": self.root, "data_dir": self.data, **options}
        print(json.dumps(request, default=str), file=self.process.stdin, flush=True)

    def shell(self, command, **options):
        self.send(command, **options)
        return json.loads(self.process.stdout.readline())


@contextmanager
def bench_for(process, user):
    # Not under pytest's folder, which only its owner can enter.
    with tempfile.TemporaryDirectory() as folder:
        yield Bench(process, user, Path(folder))


def _become(user):
    account = pwd.getpwnam(user)
    if account.pw_uid == os.geteuid():
        return

    # The interpreter may be in a private home, so everything is imported while it can still be read.
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(call("shell", {"command": "true"}, folder))
    codecs.lookup("idna")
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    if not os.access(sys.executable, os.X_OK):
        sys.executable = "/usr/bin/python3"


async def _answer(stop_when=None, **request):
    running = asyncio.create_task(call("shell", **request))
    while stop_when and not running.done():
        if await asyncio.to_thread(Path(stop_when).exists):
            running.cancel()
        await asyncio.wait([running], timeout=0.01)
    await asyncio.wait([running])
    return "Stopped" if running.cancelled() else running.result()


if __name__ == "__main__":
    _become(sys.argv[1])
    for line in sys.stdin:
        print(json.dumps(asyncio.run(_answer(**json.loads(line)))), flush=True)
