"""Each route of the API, written once. On `Client` it returns its result, and on `AsyncClient` an awaitable."""

from collections.abc import Callable, Coroutine
from functools import update_wrapper
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Self, TypedDict, Unpack, overload
from uuid import UUID, uuid4

from turnkeep.client.calls import Call, Result, given
from turnkeep.domain.messages import ReasoningEffort
from turnkeep.domain.sessions import Session
from turnkeep.domain.shapes import Page
from turnkeep.domain.turns import Delivery, Turn, TurnPage

if TYPE_CHECKING:
    from turnkeep.client.clients import AsyncClient, Client

Arguments = ParamSpec("Arguments")
Id = UUID | str


class Route(Generic[Arguments, Result]):
    """Turns a function that describes a call into a method that makes it."""

    def __init__(self, describe: Callable[Arguments, Call[Result]]) -> None:
        self._describe = describe

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[Arguments, Result]: ...
    @overload
    def __get__(
        self, client: "AsyncClient", owner: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Result]]: ...

    def __get__(self, client: "Client | AsyncClient | None", owner: type) -> object:
        if client is None:
            return self

        def method(*args: Arguments.args, **kwargs: Arguments.kwargs) -> object:
            return client.call(self._describe(*args, **kwargs))

        return update_wrapper(method, self._describe)


class SessionFields(TypedDict, total=False):
    title: str | None
    description: str | None


class SendOptions(TypedDict, total=False):
    delivery: Delivery
    expected_turn_id: Id | None
    agent: str | None
    model: str | None
    reasoning_effort: ReasoningEffort | None
    idempotency_key: str | None


def session_path(session_id: Id) -> str:
    # Parsing the id keeps other text out of the path.
    return f"/sessions/{UUID(str(session_id))}"


def turn_path(session_id: Id, turn_id: Id) -> str:
    return f"{session_path(session_id)}/turns/{UUID(str(turn_id))}"


def _nothing(_: bytes) -> None:
    return None


class Routes:
    @Route
    @staticmethod
    def create_session(*, agent: str | None = None, **fields: Unpack[SessionFields]) -> Call[Session]:
        return Call("POST", "/sessions", Session.model_validate_json, given(agent=agent, **fields))

    @Route
    @staticmethod
    def list_sessions(*, limit: int | None = None, offset: int | None = None) -> Call[Page[Session]]:
        query = {"limit": limit, "offset": offset}
        return Call("GET", "/sessions", Page[Session].model_validate_json, query=query)

    @Route
    @staticmethod
    def get_session(session_id: Id) -> Call[Session]:
        return Call("GET", session_path(session_id), Session.model_validate_json)

    @Route
    @staticmethod
    def update_session(session_id: Id, **fields: Unpack[SessionFields]) -> Call[Session]:
        """Change the fields that are given. None clears one."""
        return Call("PATCH", session_path(session_id), Session.model_validate_json, fields, repeatable=True)

    @Route
    @staticmethod
    def delete_session(session_id: Id) -> Call[None]:
        return Call("DELETE", session_path(session_id), _nothing)

    @Route
    @staticmethod
    def send(session_id: Id, prompt: str, **options: Unpack[SendOptions]) -> Call[Turn]:
        """Store a prompt, exactly once however often the request has to be sent."""
        key = options.pop("idempotency_key", None) or str(uuid4())
        body = given(prompt=prompt, **options)
        return Call("POST", f"{session_path(session_id)}/turns", Turn.model_validate_json, body, key=key)

    @Route
    @staticmethod
    def list_turns(session_id: Id, *, limit: int | None = None, offset: int | None = None) -> Call[TurnPage]:
        query = {"limit": limit, "offset": offset}
        return Call("GET", f"{session_path(session_id)}/turns", TurnPage.model_validate_json, query=query)

    @Route
    @staticmethod
    def get_turn(session_id: Id, turn_id: Id) -> Call[Turn]:
        return Call("GET", turn_path(session_id, turn_id), Turn.model_validate_json)

    @Route
    @staticmethod
    def stop(session_id: Id, turn_id: Id | None = None) -> Call[Page[Turn]]:
        """Stop the live turn and the queue. With `turn_id`, nothing happens if that turn has ended."""
        path, read = f"{session_path(session_id)}/stop", Page[Turn].model_validate_json
        return Call("POST", path, read, given(turn_id=turn_id), repeatable=turn_id is not None)
