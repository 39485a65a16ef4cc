"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Pk = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "tenants",
        sa.Column("pk", Pk, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("pk", name=op.f("tenants_pk")),
        sa.UniqueConstraint("name", name=op.f("tenants_name_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "turns",
        sa.Column("pk", Pk, nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("session_pk", Pk, nullable=False),
        sa.Column("ordinal", sa.BigInteger(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("delivery", sa.Text(), nullable=False),
        sa.Column("automated", sa.Boolean(), nullable=False),
        sa.Column("parent_pk", Pk, nullable=True),
        sa.Column("skip_pk", Pk, nullable=True),
        sa.Column("depth", sa.BigInteger(), nullable=False),
        sa.Column("host_pk", Pk, nullable=True),
        sa.Column("asides", sa.Integer(), nullable=False),
        sa.Column("asides_before", sa.BigInteger(), nullable=False),
        sa.Column("summary_pk", Pk, nullable=True),
        sa.Column("step_before_pk", Pk, nullable=True),
        sa.Column("step_pk", Pk, nullable=True),
        sa.Column("attempt_count", sa.Integer(), nullable=False),
        sa.Column("crashes", sa.Integer(), nullable=False),
        sa.Column("released", sa.Boolean(), nullable=False),
        sa.Column("tokens_in", sa.BigInteger(), nullable=False),
        sa.Column("tokens_out", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=True),
        sa.Column("ended_at", sa.BigInteger(), nullable=True),
        sa.Column("idempotency_digest", sa.LargeBinary(), nullable=True),
        sa.Column("request_digest", sa.LargeBinary(), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("options", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("error", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("prompt", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["parent_pk"], ["turns.pk"], name=op.f("turns_parent_pk_fk")),
        sa.PrimaryKeyConstraint("pk", name=op.f("turns_pk")),
        sa.UniqueConstraint("id", name=op.f("turns_id_unique")),
        sqlite_autoincrement=True,
    )
    op.create_index("turns_by_parent", "turns", ["parent_pk"], unique=False)
    op.create_index("turns_by_session", "turns", ["session_pk", "host_pk", "ordinal"], unique=False)
    op.create_index(
        "turns_idempotent",
        "turns",
        ["session_pk", "idempotency_digest"],
        unique=True,
        sqlite_where=sa.text("idempotency_digest IS NOT NULL"),
        postgresql_where=sa.text("idempotency_digest IS NOT NULL"),
    )
    op.create_index(
        "turns_one_live",
        "turns",
        ["session_pk"],
        unique=True,
        sqlite_where=sa.text("status IN ('running', 'waiting')"),
        postgresql_where=sa.text("status IN ('running', 'waiting')"),
    )
    op.create_index(
        "turns_queued",
        "turns",
        ["session_pk", "ordinal"],
        unique=False,
        sqlite_where=sa.text("status = 'queued'"),
        postgresql_where=sa.text("status = 'queued'"),
    )
    op.create_index(
        "turns_running",
        "turns",
        ["session_pk"],
        unique=False,
        sqlite_where=sa.text("status = 'running'"),
        postgresql_where=sa.text("status = 'running'"),
    )
    op.create_table(
        "artifacts",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("session_pk", Pk, nullable=False),
        sa.Column("turn_pk", Pk, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=True),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("extension", sa.Text(), nullable=False),
        sa.Column("keywords", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["turn_pk"], ["turns.pk"], name=op.f("artifacts_turn_pk_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("artifacts_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "artifacts_by_owner", "artifacts", ["owner_pk", "session_pk", "path", "version"], unique=False
    )
    op.create_index("artifacts_by_turn", "artifacts", ["turn_pk"], unique=False)
    op.create_table(
        "events",
        sa.Column("session_pk", Pk, nullable=False),
        sa.Column("cursor", sa.BigInteger(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("turn_pk", Pk, nullable=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("message", sa.Integer(), nullable=True),
        sa.Column("data", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("whole", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["turn_pk"], ["turns.pk"], name=op.f("events_turn_pk_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_pk", "cursor", name=op.f("events_pk")),
    )
    op.create_index("events_by_turn", "events", ["turn_pk", "cursor"], unique=False)
    op.create_table(
        "file_steps",
        sa.Column("pk", Pk, nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("turn_pk", Pk, nullable=False),
        sa.Column("previous_pk", Pk, nullable=True),
        sa.Column("before", sa.Text(), nullable=False),
        sa.Column("after", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["turn_pk"], ["turns.pk"], name=op.f("file_steps_turn_pk_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name=op.f("file_steps_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index("file_steps_by_owner", "file_steps", ["owner_pk"], unique=False)
    op.create_index("file_steps_by_turn", "file_steps", ["turn_pk"], unique=False)
    op.create_table(
        "gates",
        sa.Column("pk", Pk, nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("turn_pk", Pk, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=True),
        sa.Column("token_digest", sa.LargeBinary(), nullable=True),
        sa.Column("call_id", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("details", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(["turn_pk"], ["turns.pk"], name=op.f("gates_turn_pk_fk"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("pk", name=op.f("gates_pk")),
        sa.UniqueConstraint("id", name=op.f("gates_id_unique")),
        sqlite_autoincrement=True,
    )
    op.create_index("gates_by_turn", "gates", ["turn_pk"], unique=False)
    op.create_index(
        "gates_expiring",
        "gates",
        ["expires_at"],
        unique=False,
        sqlite_where=sa.text("status = 'open' AND expires_at IS NOT NULL"),
        postgresql_where=sa.text("status = 'open' AND expires_at IS NOT NULL"),
    )
    op.create_index(
        "gates_open",
        "gates",
        ["owner_pk", "pk"],
        unique=False,
        sqlite_where=sa.text("status = 'open'"),
        postgresql_where=sa.text("status = 'open'"),
    )
    op.create_table(
        "search_entries",
        sa.Column("turn_pk", Pk, autoincrement=False, nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["turn_pk"], ["turns.pk"], name=op.f("search_entries_turn_pk_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("turn_pk", name=op.f("search_entries_pk")),
    )
    op.create_index("search_entries_by_owner", "search_entries", ["owner_pk", "turn_pk"], unique=False)
    op.create_table(
        "summaries",
        sa.Column("pk", Pk, nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("turn_pk", Pk, nullable=False),
        sa.Column("depth", sa.BigInteger(), nullable=False),
        sa.Column("covered_depth", sa.BigInteger(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["turn_pk"], ["turns.pk"], name=op.f("summaries_turn_pk_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name=op.f("summaries_pk")),
        sqlite_autoincrement=True,
    )
    op.create_index("summaries_by_turn", "summaries", ["turn_pk"], unique=False)
    op.create_table(
        "users",
        sa.Column("pk", Pk, nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("session_count", sa.BigInteger(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("users_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("pk", name=op.f("users_pk")),
        sa.UniqueConstraint("tenant_pk", "name", name=op.f("users_tenant_pk_name_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "agents",
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("definition", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(["owner_pk"], ["users.pk"], name=op.f("agents_owner_pk_fk")),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("agents_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("owner_pk", "id", name=op.f("agents_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "keys",
        sa.Column("pk", Pk, nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("managed", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["owner_pk"], ["users.pk"], name=op.f("keys_owner_pk_fk")),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("keys_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("pk", name=op.f("keys_pk")),
        sa.UniqueConstraint("digest", name=op.f("keys_digest_unique")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "mcp_grants",
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("server", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=True),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["owner_pk"], ["users.pk"], name=op.f("mcp_grants_owner_pk_fk")),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("mcp_grants_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("owner_pk", "server", "key", name=op.f("mcp_grants_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "mcp_servers",
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["owner_pk"], ["users.pk"], name=op.f("mcp_servers_owner_pk_fk")),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("mcp_servers_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("tenant_pk", "name", name=op.f("mcp_servers_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "projects",
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.ForeignKeyConstraint(["owner_pk"], ["users.pk"], name=op.f("projects_owner_pk_fk")),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("projects_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("owner_pk", "path", name=op.f("projects_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "secrets",
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["owner_pk"], ["users.pk"], name=op.f("secrets_owner_pk_fk")),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("secrets_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("owner_pk", "name", name=op.f("secrets_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sessions",
        sa.Column("pk", Pk, nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("cursor", sa.BigInteger(), nullable=False),
        sa.Column("ordinal", sa.BigInteger(), nullable=False),
        sa.Column("fence", sa.BigInteger(), nullable=False),
        sa.Column("head_pk", Pk, nullable=True),
        sa.Column("live_pk", Pk, nullable=True),
        sa.Column("waiting", sa.Boolean(), nullable=False),
        sa.Column("queued", sa.Integer(), nullable=False),
        sa.Column("base_pk", Pk, nullable=True),
        sa.Column("summary_pk", Pk, nullable=True),
        sa.Column("step_pk", Pk, nullable=True),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("reasoning_effort", sa.Text(), nullable=True),
        sa.Column("folder", sa.Text(), nullable=True),
        sa.Column("project_dir", sa.Text(), nullable=True),
        sa.Column("restore", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("title_state", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=True),
        sa.Column("keywords", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("variables", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("context", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("always_allowed", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("late_secret", sa.Text(), nullable=True),
        sa.Column("redo", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(["owner_pk"], ["users.pk"], name=op.f("sessions_owner_pk_fk")),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("sessions_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("pk", name=op.f("sessions_pk")),
        sa.UniqueConstraint("id", name=op.f("sessions_id_unique")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "sessions_by_base",
        "sessions",
        ["base_pk"],
        unique=False,
        sqlite_where=sa.text("base_pk IS NOT NULL"),
        postgresql_where=sa.text("base_pk IS NOT NULL"),
    )
    op.create_index(
        "sessions_by_recency", "sessions", ["owner_pk", "pinned", "updated_at", "pk"], unique=False
    )
    op.create_table(
        "skill_versions",
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("installed_at", sa.BigInteger(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("instructions", sa.Text(), nullable=False),
        sa.Column("files", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("archive", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["owner_pk"], ["users.pk"], name=op.f("skill_versions_owner_pk_fk")),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("skill_versions_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("owner_pk", "name", "version", name=op.f("skill_versions_pk")),
    )
    op.create_table(
        "skills",
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["owner_pk"], ["users.pk"], name=op.f("skills_owner_pk_fk")),
        sa.ForeignKeyConstraint(["tenant_pk"], ["tenants.pk"], name=op.f("skills_tenant_pk_fk")),
        sa.PrimaryKeyConstraint("owner_pk", "name", name=op.f("skills_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "receipts",
        sa.Column("session_pk", Pk, nullable=False),
        sa.Column("key_digest", sa.LargeBinary(), nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("request_digest", sa.LargeBinary(), nullable=True),
        sa.Column("outcome", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_pk"], ["sessions.pk"], name=op.f("receipts_session_pk_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_pk", "key_digest", name=op.f("receipts_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "saved_edits",
        sa.Column("session_pk", Pk, nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("tenant_pk", Pk, nullable=False),
        sa.Column("owner_pk", Pk, nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("checkpoint", sa.Text(), nullable=False),
        sa.Column("paths", sa.JSON(none_as_null=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["session_pk"], ["sessions.pk"], name=op.f("saved_edits_session_pk_fk"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("session_pk", "number", name=op.f("saved_edits_pk")),
        sqlite_with_rowid=False,
    )
