"""Where the SDK keeps one user's OAuth state for one server: sealed rows, which outlast a restart."""

from mcp.client.oauth import StoredTokens, StoreKey

from turnkeep.access.vault import Vault
from turnkeep.domain.identity import Caller
from turnkeep.domain.mcp import SecretKind, secret_name
from turnkeep.store import accounts, mcp, secrets
from turnkeep.store.database import Database
from turnkeep.store.transaction import Transaction

_TOKEN_KINDS: tuple[SecretKind, ...] = ("token", "refresh_token")


class Grants:
    """An `OAuthStore`. The tokens are copied to the user's secrets, which masks them and lets the user sign out."""

    def __init__(self, database: Database, vault: Vault, owner: Caller, server: str) -> None:
        self.owner = owner
        self.latest_tokens: list[str] = []
        self._database = database
        self._vault = vault
        self._server = server

    async def get(self, key: StoreKey, /) -> str | None:
        value = await self._database.read(self._get, key)
        self._notice(key, value)
        return value

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        if stored := await self._database.write(self._compare_and_set, key, expected, value, ttl):
            self._notice(key, value)
        return stored

    async def reply(self) -> str | None:
        """What the user last gave to a sign-in's gate."""
        known = await self._database.read(self._vault.values, self.owner.user_pk)
        return known.get(secret_name(self._server, "reply"))

    async def forget_reply(self) -> None:
        await self._database.write(secrets.remove, self.owner.user_pk, secret_name(self._server, "reply"))

    def _notice(self, key: StoreKey, value: str | None) -> None:
        if tokens := _tokens_in(key, value):
            self.latest_tokens = list(tokens.values())

    def _get(self, transaction: Transaction, key: StoreKey) -> str | None:
        sealed = mcp.grant(transaction, self.owner, self._server, str(key))
        value = self._vault.unseal(sealed, self._place(key)) if sealed else None
        if not _tokens_in(key, value):
            return value

        names = {each.name for each in secrets.listed(transaction, self.owner)}
        return value if secret_name(self._server, "token") in names else None

    def _compare_and_set(
        self,
        transaction: Transaction,
        key: StoreKey,
        expected: str | None,
        value: str | None,
        ttl: int | None,
    ) -> bool:
        accounts.lock_user(transaction, self.owner)
        if self._get(transaction, key) != expected:
            return False

        sealed = None if value is None else self._vault.seal(value, self._place(key))
        mcp.set_grant(transaction, self.owner, self._server, str(key), sealed, ttl)
        if key.kind == "tokens":
            self._copy_to_secrets(transaction, _tokens_in(key, value))
        return True

    def _copy_to_secrets(self, transaction: Transaction, tokens: dict[SecretKind, str]) -> None:
        for kind in _TOKEN_KINDS:
            name = secret_name(self._server, kind)
            if kind in tokens:
                self._vault.put(transaction, self.owner, name, tokens[kind])
            else:
                secrets.remove(transaction, self.owner.user_pk, name)

    def _place(self, key: StoreKey) -> str:
        return f"mcp-grant/{self.owner.user_pk}/{self._server}/{key}"


def _tokens_in(key: StoreKey, value: str | None) -> dict[SecretKind, str]:
    tokens = StoredTokens.model_validate_json(value).tokens if value and key.kind == "tokens" else None
    values = (tokens.access_token, tokens.refresh_token) if tokens else ()
    return {kind: token for kind, token in zip(_TOKEN_KINDS, values, strict=False) if token}
