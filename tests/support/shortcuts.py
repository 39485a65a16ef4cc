"""Work that a real server does once, and that the thousand servers of the tests would each do again."""

import os
from copy import copy
from unittest import mock

from sqlalchemy import create_engine
from sqlalchemy.util import LRUCache

from turnkeep.app import tools
from turnkeep.sandbox.isolation.bubblewrap import Bubblewrap
from turnkeep.store.backends import postgres, sqlite
from turnkeep.tools import functions


def take():
    for backend in (postgres, sqlite):
        mock.patch.object(backend, "create_engine", _engine).start()
    mock.patch.object(functions, "Signature", _signature).start()
    mock.patch.object(tools, "choose_isolation", _isolation).start()


class _CompiledSql(LRUCache):
    """SQLAlchemy keeps it for one engine's dialect. It is the same for every engine of that kind."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


_COMPILED_SQL = _CompiledSql(5000)
_SIGNATURES = {}
_WORKING_SANDBOXES = {}


def _engine(url, **options):
    return create_engine(url, **options).execution_options(compiled_cache=_COMPILED_SQL)


def _signature(function, make=functions.Signature):
    """A built-in tool's parameters, which may depend on the settings."""
    if not str(getattr(function, "__module__", "")).startswith("turnkeep."):
        return make(function)
    key = function.__code__, repr((function.__annotations__, function.__defaults__, function.__kwdefaults__))
    if key not in _SIGNATURES:
        _SIGNATURES[key] = make(function)
    return _SIGNATURES[key]


def _isolation(settings, choose=tools.choose_isolation):
    """A sandbox that has worked is not tried again. Only the folder that it hides is the server's own."""
    key = settings.sandbox, repr(settings.sandbox_limits), os.environ.get("PATH")
    if key not in _WORKING_SANDBOXES:
        chosen = choose(settings)
        if isinstance(chosen, Bubblewrap):
            _WORKING_SANDBOXES[key] = chosen
        return chosen
    sandbox = copy(_WORKING_SANDBOXES[key])
    sandbox._data_dir = settings.data_dir.resolve()
    return sandbox
