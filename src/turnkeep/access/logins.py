"""Signs a browser in, so that it never has to keep a key.

A login is two secrets. The cookie, which no script can read, is enough to read. To change anything also takes the
token, which the page keeps and no other origin can get. A browser sends cookies to every port of a host, and
counts those as one site, so no attribute of the cookie could do that.
"""

import hmac
import secrets
import time
from typing import NamedTuple

from turnkeep.access.keys import INVALID_KEY, digest
from turnkeep.domain import clock
from turnkeep.domain.errors import ConflictError, InvalidError, UnauthorizedError
from turnkeep.domain.identity import Caller
from turnkeep.domain.users import SignIn
from turnkeep.store import accounts, logins
from turnkeep.store.database import Database
from turnkeep.store.logins import LoginRecord
from turnkeep.store.transaction import Transaction

LOGIN_SECONDS = 90 * 24 * 3600
CODE_SECONDS = 3600

_CODES_PER_KEY = 20
_INVALID_CODE = "invalid_code", "This link has been used, or has expired."


class Login(NamedTuple):
    cookie: str
    token: str


class Logins:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._codes: dict[bytes, tuple[bytes, float]] = {}

    def new_code(self, key_digest: bytes | None) -> str:
        """Signs one browser in as the holder of this key. It is kept in memory alone."""
        if key_digest is None:
            raise InvalidError("no_key", "This request came with no key, so a browser needs none either.")
        own = [name for name, (holder, _) in self._codes.items() if holder == key_digest]
        for name in own[:-_CODES_PER_KEY]:
            del self._codes[name]

        code = secrets.token_urlsafe(24)
        self._codes[digest(code)] = key_digest, time.monotonic() + CODE_SECONDS
        return code

    async def sign_in(self, given: SignIn, cookie: str, token: str | None) -> Login:
        """`cookie` and `token` are those that the browser has already."""
        if given.code is None:
            key_digest, refusal = digest((given.key or "").strip()), INVALID_KEY
        else:
            await self._refuse_to_replace(cookie, token, given.code)
            key_digest, expires_at = self._codes.pop(digest(given.code), (b"", 0))
            key_digest, refusal = key_digest if expires_at > time.monotonic() else b"", _INVALID_CODE
        if await self._database.read(accounts.caller_for, key_digest) is None:
            raise UnauthorizedError(*refusal)

        login, expires = (
            Login(secrets.token_urlsafe(32), secrets.token_urlsafe(32)),
            clock.now() + LOGIN_SECONDS * 10**6,
        )
        await self._database.write(
            logins.add, LoginRecord(digest(login.cookie), digest(login.token), key_digest, expires)
        )
        return login

    async def identify(self, cookie: str, token: str | None, *, changes: bool) -> tuple[Caller, bytes]:
        """Who it is, and the digest of their key."""
        login, caller = await self._database.read(_find, digest(cookie))
        if login is None or caller is None:
            raise UnauthorizedError("signed_out", "This browser has been signed out. Sign in again.")
        if (changes or token) and not hmac.compare_digest(digest(token or ""), login.token_digest):
            raise UnauthorizedError("invalid_token", "This request did not come from Turnkeep's own page.")
        return caller, login.key_digest

    async def _refuse_to_replace(self, cookie: str, token: str | None, code: str) -> None:
        """Anyone can send a link, and whoever followed it would go on typing into the sender's account."""
        try:
            current, _ = await self.identify(cookie, token, changes=True)
        except UnauthorizedError:
            return
        key_digest, _ = self._codes.get(digest(code), (b"", 0))
        other = await self._database.read(accounts.caller_for, key_digest)
        if other and other.user_pk != current.user_pk:
            raise ConflictError("signed_in", "That link is for another account. To use it, sign out first.")

    async def sign_out(self, cookie: str) -> None:
        await self._database.write(logins.remove, digest(cookie))


def _find(transaction: Transaction, cookie_digest: bytes) -> tuple[LoginRecord | None, Caller | None]:
    login = logins.find(transaction, cookie_digest)
    return login, accounts.caller_for(transaction, login.key_digest) if login else None
