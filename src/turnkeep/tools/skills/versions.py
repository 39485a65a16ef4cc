"""The rules by which a skill is installed, switched, rolled back and removed, each in one transaction."""

from hashlib import sha256

from turnkeep.domain.errors import ConflictError, NotFoundError
from turnkeep.domain.identity import Caller
from turnkeep.domain.skills import (
    MAX_SKILLS,
    MAX_STORED_BYTES,
    VERSIONS_KEPT,
    Package,
    Replacement,
    SkillDetail,
    SkillPreview,
)
from turnkeep.store import accounts, skills
from turnkeep.store.transaction import Transaction


def find(transaction: Transaction, caller: Caller, name: str) -> SkillDetail:
    skill = skills.get(transaction, caller, name)
    if skill is None:
        raise NotFoundError("skill", name)
    return skill


def preview(transaction: Transaction, caller: Caller, package: Package) -> SkillPreview:
    current = skills.get(transaction, caller, package.name)
    return SkillPreview(
        name=package.name,
        description=package.description,
        instructions=package.instructions,
        files=list(package.files),
        replaces=_replacement(current, package) if current else None,
        confirmation=_confirmation(current, package),
    )


def install(transaction: Transaction, caller: Caller, package: Package, confirmation: str) -> SkillDetail:
    accounts.lock_user(transaction, caller)
    current = skills.get(transaction, caller, package.name)
    # This makes a request that is sent twice harmless.
    if current and current.digest == package.digest:
        return current
    if confirmation != _confirmation(current, package):
        raise ConflictError(
            "preview_outdated",
            "The zip, or the skill that it replaces, is not as previewed. Preview it again.",
        )
    if current is None and len(skills.all_of(transaction, caller)) >= MAX_SKILLS:
        raise ConflictError("too_many_skills", f"A user may have {MAX_SKILLS} skills. Remove one first.")

    if current:
        # The version that was in use is the likeliest to be wanted back, however old it is.
        spare = [each.version for each in reversed(current.versions) if each.version != current.version]
        skills.drop_versions(transaction, caller, package.name, spare[VERSIONS_KEPT - 2 :])
    if skills.stored_bytes(transaction, caller) + len(package.archive) > MAX_STORED_BYTES:
        raise ConflictError(
            "too_many_skills", f"A user's skills may take {MAX_STORED_BYTES // 2**20} MiB. Remove one first."
        )

    skills.add_version(transaction, caller, package, current.versions[-1].version + 1 if current else 1)
    return find(transaction, caller, package.name)


def switch(transaction: Transaction, caller: Caller, name: str, enabled: bool) -> SkillDetail:
    accounts.lock_user(transaction, caller)
    skills.change(transaction, caller, name, enabled=enabled)
    return find(transaction, caller, name)


def roll_back(transaction: Transaction, caller: Caller, name: str, version: int | None) -> SkillDetail:
    accounts.lock_user(transaction, caller)
    current = find(transaction, caller, name)
    kept = [each.version for each in current.versions]
    wanted = version or max((each for each in kept if each < current.version), default=None)
    if wanted not in kept:
        missing = f"version {version}" if version else f"version before {current.version}"
        raise ConflictError(
            "no_such_version", f"{name} has no {missing}. Those kept are: {', '.join(map(str, kept))}."
        )

    skills.change(transaction, caller, name, version=wanted)
    return find(transaction, caller, name)


def remove(transaction: Transaction, caller: Caller, name: str) -> None:
    accounts.lock_user(transaction, caller)
    find(transaction, caller, name)
    skills.remove(transaction, caller, name)


def _confirmation(current: SkillDetail | None, package: Package) -> str:
    return sha256(
        f"{package.digest} replaces {current.digest if current else 'nothing'}".encode()
    ).hexdigest()


def _replacement(current: SkillDetail, package: Package) -> Replacement:
    old, new = ({file.path: file for file in files} for files in (current.files, package.files))
    return Replacement(
        version=current.version,
        added=[path for path in new if path not in old],
        changed=[path for path in new if path in old and new[path] != old[path]],
        removed=[path for path in old if path not in new],
    )
