"""Folders as plain dicts, written and read without any of the code under test, and work in a forked child."""

import os
import pwd
import stat
import traceback
import warnings

from hypothesis import strategies as st

NAMES = ["a", "b", "a.b", "new\nline", "日本 -*"]
if os.uname().sysname == "Linux":
    NAMES.append(os.fsdecode(b"\xff\xfe"))


def file(content, mode=0o644):
    return ("file", mode, content.encode() if isinstance(content, str) else content)


def folder(mode=0o755):
    return ("folder", mode, None)


def link(target):
    return ("link", None, str(target))


def states(names=NAMES):
    """Few names and contents, so that two states overlap and clash."""
    contents = st.sampled_from([b"", b"one", b"two", b"\0\xff\r\n"])
    files = st.builds(file, contents, st.sampled_from([0o644, 0o755, 0o400]))
    links = st.builds(link, st.sampled_from(["a", "..", "/nowhere"]))
    folders = st.builds(folder, st.sampled_from([0o755, 0o700, 0o1777]))
    paths = st.lists(st.sampled_from(names), min_size=1, max_size=3).map("/".join)
    return st.dictionaries(paths, files | links | folders, max_size=8).map(with_parents)


def parents(path):
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(1, len(parts))]


def with_parents(state):
    state = {path: file(entry) if isinstance(entry, str) else entry for path, entry in state.items()}
    for parent in [parent for path in state for parent in parents(path)]:
        if parent not in state or state[parent][0] != "folder":
            state[parent] = folder()
    return state


def write(root, state):
    """A string stands for a file with that text."""
    root.mkdir(exist_ok=True)
    entries = sorted(with_parents(state).items())
    for path, (kind, _, content) in entries:
        if kind == "folder":
            (root / path).mkdir(exist_ok=True)
        elif kind == "link":
            (root / path).symlink_to(content)
        else:
            (root / path).write_bytes(content)
    for path, (kind, mode, _) in reversed(entries):
        if kind != "link":
            (root / path).chmod(mode)
    return root


def read(root):
    state = {}
    for path in root.iterdir():
        mode = path.lstat().st_mode
        if stat.S_ISLNK(mode):
            state[path.name] = link(os.readlink(path))  # noqa: PTH115 (pathlib would tidy the target)
        elif stat.S_ISREG(mode):
            path.chmod(mode | 0o400)
            state[path.name] = file(path.read_bytes(), stat.S_IMODE(mode))
            path.chmod(mode)
        elif stat.S_ISDIR(mode):
            state[path.name] = folder(stat.S_IMODE(mode))
            path.chmod(mode | 0o500)
            state |= {f"{path.name}/{inner}": entry for inner, entry in read(path).items()}
            path.chmod(mode)
        else:
            state[path.name] = ("special", None, None)
    return state


def in_child(work, *, ordinary=False):
    """Returns the exit code, or minus the signal. `ordinary` gives up root, if we have it."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    try:
        if ordinary and os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.setgroups([])
            os.setgid(nobody.pw_gid)
            os.setuid(nobody.pw_uid)
        work()
    except BaseException:
        os.write(2, traceback.format_exc().encode(errors="replace"))
        os._exit(1)
    os._exit(0)
