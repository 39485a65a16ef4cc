"""A program that makes a listening socket in a sandbox's network, and hands it over a Unix socket.

The server then answers inside the sandbox with no relay, and needs no program of the sandbox's for it. This is a
process of its own because one with threads cannot enter a user namespace. It imports nothing of Turnkeep's.
"""

import ctypes
import fcntl
import os
import socket
import sys

_NS_GET_USERNS = 0xB701


def main(pid: int, port: int) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    library = ctypes.CDLL(None, use_errno=True)
    for namespace in (fcntl.ioctl(network, _NS_GET_USERNS), network):
        if library.setns(namespace, 0) != 0:
            sys.exit(os.strerror(ctypes.get_errno()))

    # That network has only its loopback, which may not have its address yet.
    with socket.create_server(("", port)) as listener, socket.socket(fileno=0) as server:
        socket.send_fds(server, [b"."], [listener.fileno()])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
