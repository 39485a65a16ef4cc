import { ApiError, Client, every, UnreachableError } from "@turnkeep/client";
import assert from "node:assert/strict";
import { inspect } from "node:util";
import { client, connect, history, key, release, script, test, url } from "./stage.js";

/** Whatever its first tries do on the server, their answers are spoilt. */
function spoiling(...spoils: ((response: Response) => Response | Promise<Response>)[]) {
  return connect({
    fetch: async (request, init) => (spoils.shift() ?? ((same) => same))(await fetch(request, init)),
  });
}

const lose = () => Promise.reject(new TypeError("fetch failed"));
const badGateway = () => new Response("<h1>Bad gateway</h1>", { status: 502 });
const breakOff = (response: Response) =>
  new Response(new ReadableStream({ pull: (controller) => controller.error(new Error("reset")) }), response);

test("a send whose answers are lost is stored once, and an unsafe request is not repeated", async (id) => {
  const answer = await spoiling(lose, badGateway, breakOff).ask(id, "Once 😀");
  assert.equal((await answer.wait()).completion, "You said: Once 😀");
  assert.deepEqual(await history(id), ["completed: Once 😀"]);

  const sessions = async () =>
    (await client.api.GET("/sessions")).data.items.filter(({ title }) => title === id);
  const fork = await spoiling(lose).fork(id, answer.turn.id, { title: id });
  assert.deepEqual(await sessions().then((all) => all.map((each) => each.id)), [fork.id]);

  await (await client.ask(id, "Twice", { idempotencyKey: "mine" })).wait();
  await assert.rejects(client.send(id, "Other", { idempotencyKey: "mine" }), {
    code: "idempotency_conflict",
  });

  const undo = spoiling(lose).api.POST("/sessions/{session_id}/undo", {
    params: { path: { session_id: id } },
  });
  await assert.rejects(undo, UnreachableError);
  assert.deepEqual(await history(id), ["completed: Once 😀"]);
});

test("a stream that is cut at any byte loses and repeats nothing", async (id) => {
  const words = Array.from({ length: 4 }, (_, number) => `w${number}😀 `);
  await script(["Reason", "Hm."], ...words);
  const turn = await (await client.ask(id, "Count")).wait();

  let tries = 0;
  const cutting = connect({
    async fetch(request, init) {
      const response = await fetch(request, init);
      const bytes = (await response.arrayBuffer()).slice(0, 333 * ++tries);
      return new Response(bytes, { headers: { "Content-Type": "text/event-stream" } });
    },
  });
  const [whole, cut] = [[], []] as [unknown[], unknown[]];
  for await (const event of client.follow(turn)) whole.push(event);
  for await (const event of cutting.follow(turn)) cut.push(event);
  assert(tries > 2);
  assert.deepEqual(cut, whole);

  for await (const event of client.events(id, {
    turnId: turn.id,
    after: (whole.at(-1) as { cursor: number }).cursor,
  }))
    assert.fail(`${event.type} came after the end.`);
});

test("an answer's text starts over when a message is discarded", async (id) => {
  await script("A lost beginning", ["Hold", "lost"], ["Cut", true]);
  await script("The whole answer.");
  const answer = await client.ask(id, "Tell me");
  const seen = new Set<string>();
  for await (const event of answer) {
    if (event.type === "text.delta") await release("lost");
    if (event.type === "message.discarded") assert.equal(answer.text, "");
    seen.add(answer.text);
  }
  assert.deepEqual([...seen], ["", "A lost beginning", "The whole answer."]);
});

test("wait pauses at an open gate, and passes one that was answered before", async (id) => {
  await script(["Call", "send_mail", { to: "ann" }]);
  await script("Sent.");
  const answer = await client.ask(id, "Mail her");
  assert.equal((await answer.wait()).status, "waiting");
  await client.answerGate(answer.gates[0]!.id, { decision: "approve" });
  assert.equal((await answer.wait()).completion, "Sent.");
  assert.deepEqual(answer.gates, []);
  assert.equal((await answer.wait()).status, "completed");
  assert.equal((await client.follow(answer.turn).wait()).status, "completed");
});

test("a signal ends the reading, and only a stop ends the turn", async (id) => {
  await script("Begun", ["Hold", "never"]);
  const reading = new AbortController();
  const answer = await client.ask(id, "Go", { signal: reading.signal });
  await assert.rejects(
    async () => {
      for await (const event of answer) if (event.type === "text.delta") setTimeout(() => reading.abort());
    },
    { name: "AbortError" },
  );
  assert.deepEqual(await history(id), ["running: Go"]);
  await answer.stop();
  assert.deepEqual(await history(id), ["stopped: Go"]);
});

test("errors say what is wrong, and show no key", async (id) => {
  await assert.rejects(client.send(id, " "), (error: ApiError) => {
    assert.deepEqual([error.status, error.code, error.isPassing], [422, "invalid_request", false]);
    return !!error.requestId && error.message.includes("The prompt is empty");
  });
  await assert.rejects(connect({ key: "wrong" }).events(id).next(), { status: 401 });
  await assert.rejects(client.events(id, { after: 10 ** 6 }).next(), { code: "cursor_ahead" });
  await assert.rejects(connect({ fetch: lose, patience: 0.2 }).gates(), UnreachableError);

  const site = connect({
    fetch: async () => new Response("<html>", { headers: { "Content-Type": "text/html" } }),
  });
  await assert.rejects(site.api.GET("/me"), /does not answer as Turnkeep/);
  await assert.rejects(site.events(id).next(), /does not answer as Turnkeep/);

  for (const bad of [undefined, "localhost:8420", "/turnkeep"])
    assert.throws(() => new Client({ url: bad }), /must look like/);
  assert.throws(() => connect({ key: "se\ncret" }), /^TypeError: A key holds only printable ASCII.$/);
  await connect({ key: ` ${key}\r\n`, url: `${url}/api/v1/` }).api.GET("/me");
  assert(!inspect(client, { depth: 9 }).includes(key));

  const unsent = connect({ fetch: () => assert.fail("It was sent.") });
  await assert.rejects(unsent.fetch(`${url}/elsewhere`), /credentials go only to/);
  for (const turn_id of ["..", "", undefined as never]) {
    const params = { path: { session_id: id, turn_id } };
    await assert.rejects(unsent.api.DELETE("/sessions/{session_id}/queue/{turn_id}", { params }), TypeError);
  }
});

test("a prefix, headers that change, files and lists", async (id) => {
  const paths: string[] = [];
  const mounted = new Client({
    url: `${url}/under/here/`,
    headers: async () => ({ "X-API-Key": key }),
    async fetch(request, init) {
      paths.push(new URL(request.url).pathname);
      const { method, headers } = request;
      const body = request.body && (await request.blob());
      return fetch(request.url.replace("/under/here", ""), { ...init, method, headers, body });
    },
  });

  const attached = await mounted.attach(id, new File(["Ölçü"], 'a "b" ü.txt'));
  assert.equal(attached.title, 'a "b" ü.txt');
  assert.equal(await (await mounted.fetch(`/documents/${attached.id}/file`)).text(), "Ölçü");
  const { data: base } = await mounted.api.POST("/knowledge-bases", { body: { name: "Notes" } });
  const filed = await mounted.addDocument(base.id, new File(["Hi"], "hi.md"), {
    folder: "x",
    tags: ["a", "b"],
  });
  assert.deepEqual([filed.folder, filed.tags], ["x", ["a", "b"]]);

  const agents = await every((page) =>
    mounted.api.GET("/agents", { params: { query: { ...page, limit: 1 } } }),
  );
  assert.deepEqual(
    agents.map((each) => each.id),
    ["assistant", "quick"],
  );
  assert(paths.every((path) => path.startsWith("/under/here/api/v1/")));
});

/** Never run: `tsc` fails if any of these is accepted. */
export async function mistakes() {
  // @ts-expect-error There is no such route.
  await client.api.GET("/nothing");
  // @ts-expect-error It needs a session's id.
  await client.api.GET("/sessions/{session_id}");
  // @ts-expect-error There is no such delivery.
  await client.send("", "", { delivery: "soon" });
  // @ts-expect-error A user has no such field.
  return (await client.api.GET("/me")).data.nothing;
}
