"""What our HTTP servers share."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from typing import Any

from nerloom.base.errors import InputError

LOCAL = "127.0.0.1"
_RETRY_DELAYS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)

type App = Callable[[Any, Any, Any], Awaitable[None]]


def listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(
            f"Port {port} of {host} is not available: {cause}. Choose another with --port."
        ) from None
    # Connections inherit this. Without it, the body of each response waits 40 ms for the headers' receipt.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def patient(app: App) -> App:
    """An ASGI app that repeats a request which got 503, for clients that would not."""

    async def call(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        received: list[Any] = []

        async def was_refused(*, is_last: bool) -> bool:
            replayed, refused = received.copy(), False

            async def replay() -> Any:
                if replayed:
                    return replayed.pop(0)
                received.append(message := await receive())
                return message

            async def pass_on(message: Any) -> None:
                nonlocal refused
                if not (refused := refused or (message.get("status") == 503 and not is_last)):
                    await send(message)

            try:
                await app(dict(scope), replay, pass_on)
            except Exception:
                if not refused:  # Starlette raises the cause of a 503 after it has answered.
                    raise
            return refused

        for delay in _RETRY_DELAYS:
            if not await was_refused(is_last=False):
                return None
            await asyncio.sleep(delay)
        await was_refused(is_last=True)
        return None

    return call
