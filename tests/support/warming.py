"""What the warm process loads, so that those forked from it need not."""

import gc
from importlib import import_module
from pkgutil import walk_packages

from turnkeep import cli

gc.disable()
for name in (
    *("alembic.command", "dbos", "genai_prices.data", "psycopg", "pytest", "uvloop"),
    *("anyio._backends._asyncio", "encodings.idna", "httpcore2", "truststore"),
    *("sqlalchemy.dialects.sqlite", "turnkeep.embedded", "turnkeep.operations.logs", "turnkeep.server"),
    *("uvicorn.protocols.http.httptools_impl", "uvicorn.protocols.websockets.websockets_sansio_impl"),
    *(module.name for module in walk_packages(cli.__path__, "turnkeep.cli.")),
):
    import_module(name)

# A collection would touch every object, and so have each fork copy all of this process's memory.
gc.freeze()
gc.enable()
