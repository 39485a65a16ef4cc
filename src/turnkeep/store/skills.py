"""Queries on skills. Each belongs to the user who installed it."""

from collections.abc import Iterable

from sqlalchemy import and_, bindparam, delete, func, insert, select, update

from turnkeep.domain import clock
from turnkeep.domain.identity import Caller
from turnkeep.domain.skills import Package, Skill, SkillDetail, SkillVersion
from turnkeep.store.schema.skills import skill_versions as versions
from turnkeep.store.schema.skills import skills
from turnkeep.store.transaction import Row, Transaction

_OWNED = skills.c.owner_pk == bindparam("owner")
_NAMED = (_OWNED, skills.c.name == bindparam("skill"))
_OWNED_VERSIONS = versions.c.owner_pk == bindparam("owner")
_NAMED_VERSIONS = (_OWNED_VERSIONS, versions.c.name == bindparam("skill"))
_IN_USE = skills.join(
    versions, and_(*(skills.c[column] == versions.c[column] for column in ("owner_pk", "name", "version")))
)

_SUMMARY = select(
    skills.c.name, versions.c.description, skills.c.enabled, skills.c.version, versions.c.installed_at
).select_from(_IN_USE)
_ALL = _SUMMARY.where(_OWNED)
_ONE = _SUMMARY.add_columns(versions.c.instructions, versions.c.files, versions.c.digest).where(*_NAMED)
_KEPT = (
    select(versions.c.version, versions.c.installed_at).where(*_NAMED_VERSIONS).order_by(versions.c.version)
)
_ARCHIVE = select(versions.c.archive).select_from(_IN_USE).where(*_NAMED, skills.c.enabled)
_STORED_BYTES = select(func.sum(func.length(versions.c.archive))).where(_OWNED_VERSIONS)


def all_of(transaction: Transaction, caller: Caller) -> list[Skill]:
    # Sorted here, because each database has its own idea of where a hyphen goes.
    return sorted(map(_skill, transaction.rows(_ALL, owner=caller.user_pk)), key=lambda skill: skill.name)


def get(transaction: Transaction, caller: Caller, name: str) -> SkillDetail | None:
    row = transaction.row(_ONE, owner=caller.user_pk, skill=name)
    if row is None:
        return None

    *summary, instructions, files, digest = row
    kept = [
        SkillVersion(version=version, installed_at=clock.to_datetime(installed_at))
        for version, installed_at in transaction.rows(_KEPT, owner=caller.user_pk, skill=name)
    ]
    return SkillDetail(
        **dict(_skill(summary)), instructions=instructions, files=files, digest=digest, versions=kept
    )


def archive(transaction: Transaction, caller: Caller, name: str) -> bytes | None:
    """The zip of the version in use, if the skill is enabled."""
    data: bytes | None = transaction.value(_ARCHIVE, owner=caller.user_pk, skill=name)
    return data


def stored_bytes(transaction: Transaction, caller: Caller) -> int:
    return int(transaction.value(_STORED_BYTES, owner=caller.user_pk) or 0)


def add_version(transaction: Transaction, caller: Caller, package: Package, version: int) -> None:
    """It becomes the version in use. A skill that was disabled stays so."""
    key = {
        "tenant_pk": caller.tenant_pk,
        "owner_pk": caller.user_pk,
        "name": package.name,
        "version": version,
    }
    transaction.run(
        insert(versions),
        **key,
        installed_at=clock.now(),
        digest=package.digest,
        description=package.description,
        instructions=package.instructions,
        files=[file.model_dump() for file in package.files],
        archive=package.archive,
    )
    if not change(transaction, caller, package.name, version=version):
        transaction.run(insert(skills), **key, enabled=True)


def change(transaction: Transaction, caller: Caller, name: str, **values: object) -> bool:
    return transaction.run(update(skills).where(*_NAMED), owner=caller.user_pk, skill=name, **values) > 0


def drop_versions(transaction: Transaction, caller: Caller, name: str, numbers: Iterable[int]) -> None:
    statement = delete(versions).where(*_NAMED_VERSIONS, versions.c.version.in_(list(numbers)))
    transaction.run(statement, owner=caller.user_pk, skill=name)


def remove(transaction: Transaction, caller: Caller, name: str) -> None:
    transaction.run(delete(versions).where(*_NAMED_VERSIONS), owner=caller.user_pk, skill=name)
    transaction.run(delete(skills).where(*_NAMED), owner=caller.user_pk, skill=name)


def _skill(row: Row) -> Skill:
    name, description, enabled, version, installed_at = row
    return Skill(
        name=name,
        description=description,
        enabled=enabled,
        version=version,
        installed_at=clock.to_datetime(installed_at),
    )
