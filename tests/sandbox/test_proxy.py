"""Where the proxy leads and where it does not, shown with a service on this machine's loopback."""

import asyncio
import socket
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest

from turnkeep.sandbox.proxy import Proxy, is_listed, is_own

ANSWER = b"HTTP/1.1 200 OK\r\n\r\n" + b"x" * 1_000_000


@pytest.fixture
async def service():
    async def answer(reader, writer):
        with closing(writer), suppress(EOFError):
            seen.connections += 1
            seen.head = (await reader.readuntil(b"\r\n\r\n")).decode()
            writer.write(ANSWER)
        await writer.wait_closed()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        seen = SimpleNamespace(connections=0, lookups=[], port=server.sockets[0].getsockname()[1])
        yield seen


async def through_proxy(service, request, address="127.0.0.1", local=False):
    async def resolve(host):
        service.lookups.append(host)
        return [address]

    async def hosts():
        return [f"site.test:{service.port}"]

    proxy = Proxy(hosts, await hosts() if local else (), resolve)
    listener = socket.create_server(("127.0.0.1", 0))
    proxy.serve(listener)
    try:
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        with closing(writer):
            writer.write(request.format(port=service.port).encode())
            return await reader.read()
    finally:
        await proxy.close()


async def test_a_tunnel_is_cut_when_its_host_is_granted_no_more(service):
    async def hosts():
        return [f"127.0.0.1:{service.port}"]

    proxy, listener = Proxy(hosts, await hosts()), socket.create_server(("127.0.0.1", 0))
    proxy.serve(listener)
    for still_granted, expected in ((await hosts(), ANSWER), ([], b"")):
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        with closing(writer):
            writer.write(f"CONNECT 127.0.0.1:{service.port} HTTP/1.1\r\n\r\n".encode())
            await reader.readuntil(b"\r\n\r\n")
            proxy.cut_all_but(still_granted)
            writer.write(b"GET / HTTP/1.1\r\n\r\n" if still_granted else b"")
            assert await reader.read() == expected
    await proxy.close()


async def test_a_host_that_is_taken_back_while_it_is_being_reached_gets_no_tunnel(service):
    granted = [f"site.test:{service.port}"]

    async def hosts():
        return granted

    async def resolve(_):
        granted.clear()
        proxy.cut_all_but(granted)
        return ["127.0.0.1"]

    proxy, listener = Proxy(hosts, [*granted], resolve), socket.create_server(("127.0.0.1", 0))
    proxy.serve(listener)
    reader, writer = await asyncio.open_connection(*listener.getsockname())
    with closing(writer):
        writer.write(f"CONNECT site.test:{service.port} HTTP/1.1\r\n\r\n".encode())
        assert await reader.readline() == b"HTTP/1.1 403 Forbidden\r\n"
    await proxy.close()


async def test_a_plain_request_reaches_the_host_that_it_names(service):
    request = (
        "GET http://site.test:{port}/a?b HTTP/1.1\r\nHost: other.test\r\nProxy-Connection: x\r\nA: b\r\n\r\n"
    )

    assert await through_proxy(service, request, local=True) == ANSWER
    assert (
        service.head
        == f"GET /a?b HTTP/1.1\r\nHost: site.test:{service.port}\r\nConnection: close\r\nA: b\r\n\r\n"
    )


async def test_a_tunnel_carries_bytes_both_ways_after_one_lookup(service):
    answer = await through_proxy(service, "CONNECT site.test:{port} HTTP/1.1\r\n\r\nhi\r\n\r\n", local=True)

    assert answer == b"HTTP/1.1 200 Connection established\r\n\r\n" + ANSWER
    assert (service.head, service.lookups) == ("hi\r\n\r\n", ["site.test"])


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("CONNECT other.test:{port}", 403),
        ("GET http://site.test@other.test:{port}/", 403),
        ("GET http://127.0.0.1:{port}/", 403),
        ("GET /", 400),
        ("CONNECT site.test:many", 400),
        ("", 400),
    ],
)
async def test_a_host_that_is_not_listed_is_not_even_looked_up(service, line, status):
    answer = await through_proxy(service, f"{line} HTTP/1.1\r\n\r\n", local=True)

    assert answer.startswith(f"HTTP/1.1 {status} ".encode())
    assert (service.connections, service.lookups) == (0, [])


@pytest.mark.parametrize("address", ["127.0.0.1", "::ffff:127.0.0.1"])
@pytest.mark.parametrize("line", ["CONNECT site.test:{port}", "GET http://site.test:{port}/"])
async def test_a_listed_name_with_a_local_address_leads_nowhere(service, line, address):
    answer = await through_proxy(service, f"{line} HTTP/1.1\r\n\r\n", address)

    assert answer.endswith(b"site.test has a local or private address.\n")
    assert service.connections == 0


def test_the_rules_for_names_and_addresses():
    patterns = ["example.com", "*.example.org"]

    assert all(is_listed(host, 443, patterns) for host in ("EXAMPLE.com.", "a.b.example.org"))
    assert not any(
        is_listed(host, 443, patterns) for host in ("a.example.com", "example.org", "badexample.org")
    )
    assert not is_listed("example.com", 22, patterns)
    assert is_own("127.0.0.1")
