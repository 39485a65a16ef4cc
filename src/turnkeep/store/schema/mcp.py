"""MCP servers, and users' sign-ins to them."""

from sqlalchemy import BigInteger, Column, ForeignKey, LargeBinary, Table, Text

from turnkeep.store.schema.base import Pk, metadata

mcp_servers = Table(
    "mcp_servers",
    metadata,
    Column("tenant_pk", Pk, ForeignKey("tenants.pk"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("owner_pk", Pk, ForeignKey("users.pk"), nullable=False),
    # All of the definition, since an argument or an address can hold a key too.
    Column("sealed", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

# Not among a user's secrets, which they can write: these name the addresses that client secrets are sent to.
mcp_grants = Table(
    "mcp_grants",
    metadata,
    Column("owner_pk", Pk, ForeignKey("users.pk"), primary_key=True),
    Column("server", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("tenant_pk", Pk, ForeignKey("tenants.pk"), nullable=False),
    Column("expires_at", BigInteger),
    Column("sealed", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)
