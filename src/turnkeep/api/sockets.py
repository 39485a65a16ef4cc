"""The WebSocket on which a client follows any number of sessions. A browser allows only six event streams."""

import asyncio
from contextlib import suppress

from fastapi import APIRouter, Request, WebSocket, WebSocketDisconnect
from pydantic import TypeAdapter, ValidationError

from turnkeep.access.tickets import Holder, Tickets
from turnkeep.api.guard import Asker
from turnkeep.api.routing import new_router
from turnkeep.api.terminal import OWN_CLOSE_CODES
from turnkeep.domain.errors import InvalidError, TooManyError, TurnkeepError, UnavailableError
from turnkeep.domain.sandbox import Ticket
from turnkeep.domain.shapes import Shape
from turnkeep.domain.sockets import ClientFrame, Events, Follow, Signal, SocketError, SocketPing, Unfollow
from turnkeep.engine.activity import Activity, Watcher
from turnkeep.engine.sessions import Sessions

MAX_FOLLOWS = 100

_FRAME: TypeAdapter[Follow | Unfollow | SocketPing] = TypeAdapter(ClientFrame)
_BAD_FRAME = InvalidError("invalid_frame", "A frame is JSON text: a follow, an unfollow or a ping.")
_TOO_MANY = TooManyError("too_many_follows", f"One socket may follow {MAX_FOLLOWS} sessions.")
_ENDED = UnavailableError("stream_ended", "The stream has ended. Follow the session again from your cursor.")


def routes(sessions: Sessions, activity: Activity, tickets: Tickets, *, stall_timeout: float) -> APIRouter:
    router = new_router("Sessions")

    @router.post("/socket-ticket")
    async def socket_ticket(request: Request, caller: Asker) -> Ticket:
        """A ticket for the WebSocket at `/socket?ticket=`. Its frames are a ClientFrame or a ServerFrame."""
        return tickets.issue(Holder(caller, request.state.key_digest, None))

    @router.websocket("/socket")
    async def follow_sessions(socket: WebSocket, ticket: str = "") -> None:
        # A browser hides why a handshake failed, so even a refusal comes after it.
        await socket.accept()
        with suppress(WebSocketDisconnect):
            try:
                holder = await tickets.redeem(ticket, None)
                with activity.watching(holder.caller) as watcher:
                    await _Connection(socket, sessions, holder, stall_timeout).serve(watcher, tickets)
            except* TurnkeepError as errors:
                error = errors.exceptions[0]
                assert isinstance(error, TurnkeepError)
                await socket.close(OWN_CLOSE_CODES + error.status, error.code)
            except* (WebSocketDisconnect, TimeoutError):
                pass

    return router


class _Connection:
    def __init__(self, socket: WebSocket, sessions: Sessions, holder: Holder, stall_timeout: float) -> None:
        self._socket = socket
        self._sessions = sessions
        self._holder = holder
        self._stall_timeout = stall_timeout
        self._tasks = asyncio.TaskGroup()
        self._follows: dict[int, asyncio.Task[None]] = {}

    async def serve(self, watcher: Watcher, tickets: Tickets) -> None:
        await self._send(Signal(type="ready"))
        async with self._tasks:
            self._tasks.create_task(self._relay_changes(watcher))
            self._tasks.create_task(tickets.keep_checking(self._holder))
            while (message := await self._socket.receive())["type"] == "websocket.receive":
                await self._take(message.get("text") or "")
            raise WebSocketDisconnect

    async def _take(self, text: str) -> None:
        try:
            frame = _FRAME.validate_json(text)
        except ValidationError:
            return await self._refuse(None, _BAD_FRAME)
        if isinstance(frame, SocketPing):
            return await self._send(Signal(type="pong"))

        if earlier := self._follows.pop(frame.id, None):
            earlier.cancel()
        self._follows = {key: task for key, task in self._follows.items() if not task.done()}
        if isinstance(frame, Follow) and len(self._follows) >= MAX_FOLLOWS:
            await self._refuse(frame.id, _TOO_MANY)
        elif isinstance(frame, Follow):
            self._follows[frame.id] = self._tasks.create_task(self._follow(frame))
        return None

    async def _follow(self, follow: Follow) -> None:
        try:
            async for events in await self._sessions.follow(
                self._holder.caller, follow.session_id, after=follow.after
            ):
                if events:
                    await self._send(Events(id=follow.id, events=events))
        except TurnkeepError as error:
            await self._refuse(follow.id, error)
        else:
            await self._refuse(follow.id, _ENDED)

    async def _relay_changes(self, watcher: Watcher) -> None:
        while True:
            await self._send(await watcher.next())

    async def _refuse(self, follow_id: int | None, error: TurnkeepError) -> None:
        await self._send(SocketError(id=follow_id, error=error.message, error_code=error.code))

    async def _send(self, frame: Shape) -> None:
        async with asyncio.timeout(self._stall_timeout):
            await self._socket.send_text(frame.model_dump_json())
