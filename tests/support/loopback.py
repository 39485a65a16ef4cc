"""A web server on loopback with a thread of its own, so sync tests, async tests and subprocesses reach it."""

import asyncio
import socket
import threading

from aiohttp import web


class Loopback:
    """Serves `self.handle` for the length of a `with` block. A client that leaves cancels its handler."""

    async def handle(self, request):
        raise NotImplementedError

    def __enter__(self):
        listener = socket.create_server(("127.0.0.1", 0), backlog=2048)
        self.port = listener.getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"

        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._stopped = threading.Event()
        threading.Thread(target=self._run, args=(listener,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stopping.set)
        assert self._stopped.wait(10), "The server did not stop."

    def _run(self, listener):
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._serve(listener))
        finally:
            self._stopped.set()

    async def _serve(self, listener):
        def large_request(*parts):
            return web.BaseRequest(*parts, self._loop, client_max_size=2**28)

        server = web.Server(
            self.handle, request_factory=large_request, handler_cancellation=True, access_log=None
        )
        runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=2048).start()
        await self._stopping.wait()
        await runner.cleanup()
