"""Browser profiles, which tests take turns with. A new one has to start, and to fetch and compile every script."""

from urllib.parse import urlsplit

DESK = {"width": 1280, "height": 800}


class Profile:
    def __init__(self, browser, **options):
        self.faults = []
        """Errors of its pages, and requests to other hosts."""
        self._context = browser.new_context(viewport=DESK, reduced_motion="reduce", **options)
        self._context.set_default_timeout(20_000)
        self._context.on("weberror", lambda error: self.faults.append(error.error))
        self._context.on("console", self._read)
        self._context.on("request", self._watch)
        self._origins = set()
        self.page = self._context.new_page()

    def _read(self, line):
        if "Content Security Policy" in line.text:
            self.faults.append(line.text)

    def _watch(self, request):
        address = urlsplit(request.url)
        if address.hostname not in ("127.0.0.1", "localhost", None):
            self.faults.append(request.url)
        elif address.netloc:
            self._origins.add(f"{address.scheme}://{address.netloc}")

    def wipe(self):
        """Leaves nothing of a test but the cache."""
        for other in self._context.pages:
            if other != self.page:
                other.close()
        self.page.unroute_all(behavior="ignoreErrors")
        # If the test led the way, the browser would give the tab a new process.
        with self.page.expect_navigation():
            self.page.evaluate("location.replace('about:blank')")
        devtools = self._context.new_cdp_session(self.page)
        while self._origins:
            devtools.send(
                "Storage.clearDataForOrigin", {"origin": self._origins.pop(), "storageTypes": "local_storage"}
            )
        devtools.detach()
        self._context.clear_cookies()
        self._context.clear_permissions()
        self.page.mouse.move(0, 0)
        self.page.emulate_media(color_scheme="light")

    def close(self):
        self._context.close()
