"""Listening, and running the service until it is stopped."""

import logging
import socket
import sys

import uvicorn

from nerloom.base.errors import InputError
from nerloom.base.web import LOCAL, listening
from nerloom.integrations.service.app import create_app
from nerloom.integrations.service.guard import TOKEN_VARIABLE
from nerloom.integrations.service.live import LiveModel

_SWITCH_SECONDS = 0.0005
_STOP_SECONDS = 30

log = logging.getLogger(__name__)


def listen(host: str, port: int, token: str | None) -> socket.socket:
    host = LOCAL if host == "localhost" else host
    if host != LOCAL and not token:
        raise InputError(
            f"Other machines may reach {host}, so it needs a token. Set {TOKEN_VARIABLE} to a long random "
            "one, such as `openssl rand -hex 32` gives."
        )
    return listening(host, port)


def run(model: LiveModel, listener: socket.socket, token: str | None) -> None:
    """Until Ctrl-C or SIGTERM, after which the requests under way are still answered."""
    config = uvicorn.Config(
        create_app(model, token),
        lifespan="off",
        ws="none",
        # An address that a client made up may hold text.
        access_log=False,
        log_config=None,
        log_level="error",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_STOP_SECONDS,
    )
    # A short request lets go of the GIL at every kernel, and would wait 5 ms each time behind a long one.
    sys.setswitchinterval(_SWITCH_SECONDS)
    host, port = listener.getsockname()[:2]
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    log.info("Serving version %s at %s. Ctrl-C stops.", model.current.version, address)
    with model.following():
        uvicorn.Server(config).run([listener])
