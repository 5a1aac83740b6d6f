"""Who may use the service, and what is said of a failure. No body is read before a request has passed."""

import logging
import re
from base64 import b64decode
from dataclasses import dataclass
from hmac import compare_digest

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from nerloom.base.privacy import public_account

TOKEN_VARIABLE = "NERLOOM_API_TOKEN"
_LOCAL_HOST = re.compile(rb"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    token: bytes | None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            return await (self._refusal(dict(scope["headers"])) or self.app)(scope, receive, send)
        except Exception as error:
            log.error("%s", public_account(error))
            return await failure(500, "The request failed. The service's log says where.")(
                scope, receive, send
            )

    def _refusal(self, headers: dict[bytes, bytes]) -> JSONResponse | None:
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        # A proxy may change Host, but a browser's own word that the page is ours still holds.
        if (
            origin
            and origin.partition(b"://")[2] != host
            and headers.get(b"sec-fetch-site") != b"same-origin"
        ):
            return failure(403, "Pages from other sites may not call this service.")
        if self.token is None:
            # Any site can point a name of its own at 127.0.0.1, and would then count as our own page.
            if not _LOCAL_HOST.fullmatch(host):
                return failure(
                    403, f"Call it as 127.0.0.1 or localhost, or start it with {TOKEN_VARIABLE} set."
                )
        elif not compare_digest(_offered(headers.get(b"authorization", b"")), self.token):
            advice = "Send the token as `Authorization: Bearer TOKEN`, or as the password of any user."
            return failure(401, advice, {"WWW-Authenticate": 'Basic realm="nerloom", charset="UTF-8"'})
        return None


def failure(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)


def _offered(authorization: bytes) -> bytes:
    scheme, _, credentials = authorization.partition(b" ")
    if scheme.lower() == b"bearer":
        return credentials.strip()
    try:
        return b64decode(credentials).partition(b":")[2] if scheme.lower() == b"basic" else b""
    except ValueError:
        return b""
