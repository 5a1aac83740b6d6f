"""The service's two pages. Each is whole in itself, so they work offline."""

import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

_FOLDER = Path(__file__).parent / "templates"
_TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


_TEMPLATES.filters["json"] = json.dumps


def page(name: str, **values: Any) -> HTMLResponse:
    script = (_FOLDER / f"{name}.js").read_text(encoding="utf-8")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'; connect-src 'self'; "
        "img-src data:; form-action 'none'; frame-ancestors 'none'"
    )
    html = _TEMPLATES.get_template(f"{name}.html").render(values, script=Markup(script))
    return HTMLResponse(html, headers={"Content-Security-Policy": policy})
