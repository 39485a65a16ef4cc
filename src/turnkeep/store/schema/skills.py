"""Users' skills, and the versions of each that are kept."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Integer, LargeBinary, Table, Text

from turnkeep.store.schema.base import Json, Pk, metadata

skills = Table(
    "skills",
    metadata,
    Column("owner_pk", Pk, ForeignKey("users.pk"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("tenant_pk", Pk, ForeignKey("tenants.pk"), nullable=False),
    Column("version", Integer, nullable=False),
    Column("enabled", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

skill_versions = Table(
    "skill_versions",
    metadata,
    Column("owner_pk", Pk, ForeignKey("users.pk"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("tenant_pk", Pk, ForeignKey("tenants.pk"), nullable=False),
    Column("installed_at", BigInteger, nullable=False),
    Column("digest", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("instructions", Text, nullable=False),
    Column("files", Json, nullable=False),
    Column("archive", LargeBinary, nullable=False),
)
