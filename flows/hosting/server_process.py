"""Prefect's server as a child process: `python -m flows.hosting.server_process [PORT]`.

It prints its API's address when it is ready, and stops when its standard input closes, so even a
parent that is killed leaves no server behind. Without a port it has no UI and no scheduler.
"""

import asyncio
import gc
import os
import signal
import socket
import sys
from pathlib import Path
from typing import Any

from filelock import FileLock

from nerloom.base.errors import InputError
from nerloom.base.processes import when_input_closes
from nerloom.base.web import LOCAL, listening, patient


def main(port: int | None) -> None:
    # Collecting garbage during Prefect's imports costs a fifth of the start-up, and frees nothing.
    gc.disable()
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if settings.api.url:
        print(settings.api.url, flush=True)  # From the user's Prefect profile.
        return
    from alembic.util import CommandError

    try:
        asyncio.run(_serve(listening(LOCAL, port or 0), settings.home, with_ui=port is not None))
    except InputError as error:
        sys.exit(str(error))
    except CommandError:
        sys.exit(f"A newer Prefect made {settings.home}'s database. Upgrade, or set PREFECT_HOME elsewhere.")


async def _serve(listener: socket.socket, home: Path, *, with_ui: bool) -> None:
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.settings import temporary_settings
    from starlette.middleware.trustedhost import TrustedHostMiddleware

    origin = f"http://{LOCAL}:{listener.getsockname()[1]}"
    defaults: dict[Any, Any] = {
        # By default any page in the user's browser may call the API, and so run code here.
        "server.api.cors_allowed_origins": origin,
        "server.ui.api_url": "/api",
        "server.ui.static_directory": str(home / "ui"),
        # Leases that outlive the server keep a restart from letting two runs overlap.
        "server.concurrency.lease_storage": "prefect.server.concurrency.lease_storage.filesystem",
        "server.register_blocks_on_start": with_ui,
    }
    with temporary_settings(set_defaults=defaults):
        app = create_app(ephemeral=not with_ui, final=True)
        # SQLite refuses a write that races another, and the UI would not try again.
        guarded = TrustedHostMiddleware(patient(app), [LOCAL, "localhost"])
        config = uvicorn.Config(guarded, lifespan="off", log_level="error", timeout_graceful_shutdown=2)
        server = uvicorn.Server(config)
        # Start-up may migrate the database, which must neither be cut short nor be done twice at once.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with FileLock(home / "nerloom-start.lock") as starting:
            async with app.router.lifespan_context(app):
                starting.release()
                gc.freeze()
                gc.enable()
                serving = asyncio.create_task(server.serve([listener]))
                when_input_closes(lambda: setattr(server, "should_exit", True))
                print(f"{origin}/api", flush=True)
                await serving


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else None)
    os._exit(0)  # Taking the interpreter apart would keep the parent waiting for another second.
