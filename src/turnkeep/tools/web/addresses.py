"""Sockets that go only to public addresses."""

import socket

from aiohttp import AddrInfoType

from turnkeep.domain.addresses import is_public


class NotPublicError(OSError):
    """An `OSError`, so that a name's other addresses are still tried."""


def public_socket(destination: AddrInfoType) -> socket.socket:
    """Asked for each connection with the very address that it goes to, so DNS has no later say."""
    family, kind, protocol, _, address = destination
    if not is_public(str(address[0])):
        raise NotPublicError("The address is not public")
    return socket.socket(family, kind, protocol)
