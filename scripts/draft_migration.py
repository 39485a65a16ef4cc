"""Print the Alembic revision that takes the migrations' schema to the one in `store/schema/`.

python scripts/draft_migration.py "Add routines" > draft.py
"""

import sys
from pathlib import Path

from alembic import command
from alembic.autogenerate import produce_migrations, render_python_code
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from turnkeep.store import migrations
from turnkeep.store.schema import metadata

TEMPLATE = '''"""{title}."""

import sqlalchemy as sa
from alembic import op

revision = "{revision}"
down_revision = {previous!r}


def upgrade() -> None:
{body}
'''


def main(title: str) -> None:
    with create_engine("sqlite://").begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(migrations.__file__).parent))
        command.upgrade(config, "head")

        context = MigrationContext.configure(connection)
        previous = context.get_current_revision()
        operations = produce_migrations(context, metadata).upgrade_ops
        assert operations is not None
        code = render_python_code(operations, migration_context=context)

    body = "\n".join(line for line in code.splitlines() if "###" not in line)
    print(TEMPLATE.format(title=title, revision=f"{int(previous or 0) + 1:04}", previous=previous, body=body))


if __name__ == "__main__":
    main(sys.argv[1])
