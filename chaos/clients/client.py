"""One client in one session: every operation, each written down as it is acknowledged."""

import asyncio
import time
from collections.abc import Coroutine
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from random import Random

from chaos.clients.looking import state_of
from chaos.clients.reading import MANNERS, read
from chaos.clients.wire import Request, Wire
from chaos.record import SECRETS, Chat, Decision, Json, Prompt, Reading, Rewind, Stop, Story
from chaos.script import Order

_POLL_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Scene:
    """What the clients of one story share."""

    wire: Wire
    story: Story
    random: Random
    """For what depends on timing. It is apart from the one that decides the operations."""
    tasks: asyncio.TaskGroup

    def note(self, operation: str, detail: object) -> None:
        self.wire.record.tally[operation] += 1
        self.story.diary.append((time.time(), f"{operation} {detail}"))


class Client:
    def __init__(self, scene: Scene, chat: Chat) -> None:
        self.chat = chat
        self.answers_gates = True
        self.watched = Reading("steady")
        self._scene = scene
        self._wire = scene.wire
        self._path = f"/sessions/{chat.id}"
        self._sent: list[tuple[Prompt, Request]] = []
        self._routines: list[str] = []
        self._readers: list[asyncio.Task[None]] = []
        self._news = asyncio.Condition()

        scene.story.chats.append(chat)
        chat.readings.append(self.watched)
        self._watchers = [scene.tasks.create_task(self._watch())]

    @classmethod
    async def begin(cls, scene: Scene) -> "Client":
        request = Request("POST", "/sessions", {}, {"Idempotency-Key": scene.story.name})
        return cls(scene, Chat((await scene.wire.ask(request, 201)).json["id"]))

    async def send(self, order: Order, delivery: str = "after", *, how: str = "once", **more: object) -> None:
        """`how` is `once`, `twice` at the same time, `waiting` for the end, or `streaming` it."""
        self._scene.note(
            "inject" if delivery == "inject" else "send", f"{order} {delivery} {how} {self._path}"
        )
        prompt, request = self._prompt(order, delivery, **more)
        if how == "streaming":
            reading = Reading(self._scene.random.choice(MANNERS))
            heard = asyncio.Event()
            self._beside(self._stream(prompt, reading, request, heard))
            await heard.wait()
        elif how == "waiting":
            answer = await self._wire.ask(replace(request, path=f"{request.path}?wait=true"), 200)
            prompt.acknowledged = True
            self.chat.shown.append(answer.json)
        else:
            await asyncio.gather(*(self._deliver(prompt, request) for _ in range(2 if how == "twice" else 1)))

    async def send_and_vanish(self, order: Order, *, share: float) -> None:
        self._scene.note("senders that vanished", f"{order} {self._path}")
        await self._wire.vanish(self._prompt(order, "after")[1], share=share)

    async def retry(self) -> None:
        """Send an earlier prompt again, with its key."""
        if sent := [(prompt, request) for prompt, request in self._sent if not prompt.refused]:
            prompt, request = self._scene.random.choice(sent)
            self._scene.note("retry", prompt.order)
            await self._deliver(prompt, request)

    def follow(self, manner: str, *, one_turn: bool) -> None:
        turn_ids = [each for prompt in self.chat.prompts for each in prompt.turn_ids]
        reading = Reading(manner, turn_ids[-1] if one_turn and turn_ids else None)
        self.chat.readings.append(reading)
        path = f"{self._path}/turns/{reading.turn_id}" if reading.turn_id else self._path
        task = self._scene.tasks.create_task(self._drain(reading, Request("GET", f"{path}/events")))
        (self._readers if reading.turn_id else self._watchers).append(task)

    async def stop(self, *, named: bool = False) -> None:
        turn_ids = [each for prompt in self.chat.prompts for each in prompt.turn_ids]
        body = {"turn_id": turn_ids[-1]} if named and turn_ids else {}
        self._scene.note("stop", f"{body} {self._path}")
        answer = await self._wire.ask(Request("POST", f"{self._path}/stop", body), 200)
        self.chat.stops.append(
            Stop(time.time(), [each["id"] for each in answer.json["items"]], answer.in_doubt)
        )

    async def decide(self, gate_id: str, *, approves: bool) -> None:
        self._scene.note("approve" if approves else "deny", gate_id)
        decision = self.chat.decisions[gate_id] = Decision(approves)
        request = Request("POST", f"/gates/{gate_id}", {"decision": "approve" if approves else "deny"})
        decision.acknowledged = (await self._wire.ask(request, 200, 404, 409)).status == 200

    async def fork(self, key: str) -> "Client | None":
        if not (turn_id := self._an_ended_turn()):
            return None
        self._scene.note("fork", f"{turn_id} {self._path}")
        request = Request("POST", f"{self._path}/fork", {"turn_id": turn_id}, {"Idempotency-Key": key})
        session = (await self._wire.ask(request, 201)).json
        return Client(self._scene, Chat(session["id"], base=turn_id, start=session["cursor"]))

    async def rewind(self) -> None:
        if turn_id := self._an_ended_turn():
            self._scene.note("rewind", f"{turn_id} {self._path}")
            answer = await self._wire.ask(
                Request("POST", f"{self._path}/rewind", {"turn_id": turn_id}), 200, 409
            )
            if answer.status == 200:
                self.chat.rewinds.append(Rewind(turn_id, answer.json["cursor"]))

    async def upload(self, name: str) -> str:
        self._scene.note("upload", f"{name} {self._path}")
        text = f"These are the minutes of the meeting {name}.\n" * 40
        head = f'--part\r\nContent-Disposition: form-data; name="file"; filename="{name}.txt"\r\n\r\n'
        headers = {"Content-Type": "multipart/form-data; boundary=part"}
        request = Request(
            "POST", f"{self._path}/attachments", f"{head}{text}\r\n--part--\r\n".encode(), headers
        )
        document_id = str((await self._wire.ask(request, 202)).json["id"])
        self.chat.uploads[document_id] = text
        return document_id

    async def schedule(self, order: Order) -> None:
        self._scene.note("schedule", f"{order} {self._path}")
        prompt = Prompt(order, str(order))
        self.chat.prompts.append(prompt)
        trigger = {"type": "once", "at": (datetime.now(UTC) + timedelta(seconds=1)).isoformat()}
        body = {"prompt": prompt.text, "session_id": self.chat.id, "reply_to": "nowhere", "trigger": trigger}
        answer = await self._wire.ask(
            Request("POST", "/routines", body, {"Idempotency-Key": order.tag}), 201, 422
        )
        # Its time may have passed while the server was down.
        prompt.acknowledged, prompt.refused = answer.status == 201, answer.status != 201
        if prompt.acknowledged:
            self._routines.append(answer.json["id"])

    async def next_event(self, kind: str, *, after: int = 0) -> Json:
        def found() -> Json:
            events = self.watched.events
            return next((each for each in events if each["type"] == kind and each["cursor"] > after), {})

        async with self._news:
            return await self._news.wait_for(found)

    async def wait_until_idle(self) -> None:
        while (session := await self._wire.get(self._path))["busy"]:
            await self.next_event("turn.ended", after=session["cursor"])

    async def settle(self) -> None:
        """Wait for all that was sent to end and be read, and take down the state."""
        await self._see_routines_out()
        while not (self.chat.state and self.chat.state.settled):
            await self.wait_until_idle()
            self.chat.state = await state_of(self._wire, self._scene.story, self.chat)
        await asyncio.gather(*self._readers)

    async def delete(self) -> None:
        """At once, whatever runs and whoever reads."""
        await self._see_routines_out()
        self.chat.state = self.chat.state or await state_of(self._wire, self._scene.story, self.chat)
        self._scene.note("delete", self._path)
        self.chat.deleted = True
        await self._wire.ask(Request("DELETE", self._path), 204, 404)
        await asyncio.gather(*self._readers, *self._watchers)

    def leave(self) -> None:
        for task in self._watchers:
            task.cancel()

    def _prompt(self, order: Order, delivery: str, **more: object) -> tuple[Prompt, Request]:
        """A prompt for the tool that signs has the user's secret pasted in."""
        pasted = SECRETS["the user's token"] if "sign" in order.tools else ""
        prompt = Prompt(order, f"{order} Use [secret]" if pasted else str(order))
        body = {"prompt": prompt.text.replace("[secret]", pasted), "delivery": delivery, **more}
        request = Request("POST", f"{self._path}/turns", body, {"Idempotency-Key": order.tag})
        self.chat.prompts.append(prompt)
        self._sent.append((prompt, request))
        return prompt, request

    async def _deliver(self, prompt: Prompt, request: Request) -> None:
        may_be_busy = isinstance(request.body, dict) and request.body["delivery"] == "reject"
        answer = await self._wire.ask(request, 202, *[409] * may_be_busy)
        if answer.status == 202:
            prompt.acknowledged = True
            prompt.turn_ids.add(answer.json["id"])
        else:
            prompt.refused = True

    async def _stream(self, prompt: Prompt, reading: Reading, request: Request, heard: asyncio.Event) -> None:
        self.chat.readings.append(reading)
        async for event in read(self._wire, self.chat, reading, request, self._scene.random):
            if not heard.is_set():
                reading.turn_id, prompt.acknowledged = event["turn_id"], True
                prompt.turn_ids.add(event["turn_id"])
                heard.set()

    async def _drain(self, reading: Reading, request: Request) -> None:
        async for _ in read(self._wire, self.chat, reading, request, self._scene.random):
            pass

    async def _watch(self) -> None:
        request, random = Request("GET", f"{self._path}/events"), self._scene.random
        async for event in read(self._wire, self.chat, self.watched, request, random):
            if event["type"] == "gate.opened" and self.answers_gates:
                self._beside(self.decide(event["gate"]["id"], approves=random.random() < 0.8))
            elif event["type"] == "turn.ended":
                self.chat.ended_by[event["turn_id"]] = time.time()
            async with self._news:
                self._news.notify_all()

    async def _see_routines_out(self) -> None:
        while self._routines:
            path = f"/routines/{self._routines.pop()}"
            runs: list[Json] = []
            while not (runs and runs[0]["ended_at"]):
                await asyncio.sleep(_POLL_SECONDS)
                runs = (await self._wire.get(f"{path}/runs"))["items"]
            for each in (path, *(f"/jobs/{run['id']}" for run in runs)):
                await self._wire.ask(Request("DELETE", each), 204, 404)

    def _beside(self, work: Coroutine[None, None, None]) -> None:
        self._readers.append(self._scene.tasks.create_task(work))

    def _an_ended_turn(self) -> str | None:
        turns = [each["turn"] for each in self.watched.events if each["type"] == "turn.ended"]
        ran = [str(turn["id"]) for turn in turns if turn["attempt_count"]]
        return self._scene.random.choice(ran) if ran else None
