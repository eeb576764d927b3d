"""Opens the socket on which `serve` listens."""

import socket

from wheelhouse.errors import WheelhouseError


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:
        raise WheelhouseError(
            f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', None) or error}",
            hint="Choose another --port or --host; --port 0 uses any free port.",
        ) from None
    # asyncio sets this only on sockets that it made; without it each small answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
