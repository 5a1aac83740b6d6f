"""The routes."""

import io
import json
import logging
from functools import lru_cache
from importlib.metadata import version as release_of
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from nerloom.base.errors import InputError
from nerloom.corpus.display import html_paragraph
from nerloom.corpus.document import Document
from nerloom.corpus.formats import tool_writers
from nerloom.corpus.formats.json_text import json_text
from nerloom.corpus.writing import write_documents
from nerloom.integrations.service import label_studio, messages
from nerloom.integrations.service.guard import TOKEN_VARIABLE, Guard, failure
from nerloom.integrations.service.lanes import Busy, Lanes
from nerloom.integrations.service.live import LiveModel
from nerloom.integrations.service.pages import page

log = logging.getLogger(__name__)

_DESCRIPTION = (
    f"Finds named entities. A body may have {messages.MOST_BYTES:,} bytes and {messages.MOST_TEXTS:,} texts. "
    f"If the service has a {TOKEN_VARIABLE}, send it as a bearer token, or as the password of any user."
)
_REFUSALS = {
    400: "The body cannot be read.",
    401: "The token is missing or wrong.",
    403: "The request is from another site's page, or to another host name.",
    422: "A field is missing, wrong or past its limit.",
    503: "Too much text is waiting. Try again.",
}


class _Json(Response):
    """For a body that is JSON already. FastAPI's own encoding would take longer than tagging."""

    media_type = "application/json"


def create_app(model: LiveModel, token: str | None = None) -> FastAPI:
    responses: dict[int | str, Any] = {
        status: {"model": messages.Failure, "description": meaning} for status, meaning in _REFUSALS.items()
    }
    app = FastAPI(
        title="nerloom",
        version=release_of("nerloom"),
        description=_DESCRIPTION,
        responses=responses | {413: {"description": "The body is too large."}},
        max_body_size=messages.MOST_BYTES,
        # FastAPI's own pages load their scripts from another site, and its telemetry may quote a body.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys((RequestValidationError, InputError, Busy), _refusal),
    )
    app.add_middleware(Guard, token=token.encode(errors="surrogateescape") if token else None)
    lanes = Lanes(model)
    _add_tagging(app, model, lanes)
    _add_annotation_tools(app, model, lanes)
    _add_pages(app, lanes)
    return app


def _add_tagging(app: FastAPI, model: LiveModel, lanes: Lanes) -> None:
    @app.post("/tag", response_model=messages.Tagged)
    async def tag(body: messages.Texts) -> Response:
        """Find the entities of each text. Each document is as `nerloom tag` writes it."""
        return _Json(await lanes.tag(body.texts, body.threshold, _tagged))

    @app.post("/explain", response_model=messages.Explained)
    def explain(body: messages.Question) -> Response:
        """Say why each entity was found, and why each expected name was not."""
        version, tagger = model.current
        found = tagger.explain(body.text, expected=body.expected, label=body.label)
        return _Json(json_text({"version": version, "explanations": [each.to_json() for each in found]}))

    @app.get("/health", response_model=messages.Health)
    async def health() -> Response:
        """Say which version is being served."""
        version, tagger = model.current
        return _Json(
            json_text({"status": "UP", "version": version, "labels": tagger.labels, "problem": model.problem})
        )


def _add_annotation_tools(app: FastAPI, model: LiveModel, lanes: Lanes) -> None:
    warn_once = lru_cache(maxsize=32)(log.warning)

    @app.post("/setup")
    def setup(body: messages.Project) -> messages.ModelVersion:
        """Label Studio asks for the version, and asks for no task that it has predicted already."""
        version, tagger = model.current
        controls = label_studio.controls_of(body.form or label_studio.USUAL_FORM)
        if misfit := label_studio.misfit(controls, tagger.labels):
            warn_once(misfit)
        return messages.ModelVersion(model_version=version)

    @app.post("/predict", response_model=messages.Predictions)
    async def predict(body: messages.Tasks) -> Response:
        """Label Studio asks for pre-annotations that fit its labelling form."""
        controls = label_studio.controls_of(body.label_config or label_studio.USUAL_FORM)
        fields = {control.key: control for control in controls}

        def reply(version: str, documents: list[Document]) -> bytes:
            tagged = iter(documents)
            found = ({key: next(tagged).entities for key in fields} for _ in body.tasks)
            return json_text(
                {"results": [label_studio.prediction(version, controls, each) for each in found]}
            ).encode()

        texts = [control.text_in(task.data) for task in body.tasks for control in fields.values()]
        return _Json(await lanes.tag(texts, 0.0, reply))

    @app.post("/webhook")
    async def webhook() -> dict[str, str]:
        """Label Studio announces an annotation. It is not read: `nerloom run` trains on exports."""
        return {"status": "ok"}

    @app.post("/doccano", response_model=list[messages.DoccanoSpan])
    async def doccano(body: messages.DoccanoText) -> Response:
        """doccano asks for spans, counted as its editor counts."""

        def reply(_: str, documents: list[Document]) -> bytes:
            spans = json.loads(next(tool_writers.doccano(documents, body.offsets)))["label"]
            return json_text(
                [{"label": label, "start_offset": start, "end_offset": end} for start, end, label in spans]
            ).encode()

        return _Json(await lanes.tag([body.text], body.threshold, reply))


def _add_pages(app: FastAPI, lanes: Lanes) -> None:
    @app.get("/", include_in_schema=False)
    def home() -> Response:
        return page("home")

    @app.get("/docs", include_in_schema=False)
    def docs() -> Response:
        return page("docs", api=app.openapi())

    @app.post("/view", include_in_schema=False)
    async def view(body: messages.Text) -> Response:
        def reply(version: str, documents: list[Document]) -> bytes:
            [document] = documents
            return json_text(
                {"version": version, "count": len(document.entities), "html": html_paragraph(document)}
            ).encode()

        return _Json(await lanes.tag([body.text], body.threshold, reply))


def _tagged(version: str, documents: list[Document]) -> bytes:
    write_documents(documents, lines := io.StringIO(), "jsonl")
    listed = lines.getvalue()[:-1].replace("\n", ", ")
    return f'{{"version": "{version}", "documents": [{listed}]}}'.encode()


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, Busy):
        return failure(503, _REFUSALS[503], {"Retry-After": "5"})
    if not isinstance(error, RequestValidationError):
        return failure(422, str(error))
    if isinstance(error.body, bytes):
        return failure(422, "Send JSON, with the header `Content-Type: application/json`.")
    # FastAPI's own answer would repeat the whole body.
    problems = (f"{'.'.join(map(str, each['loc']))[:100]}: {each['msg']}." for each in error.errors()[:5])
    return failure(422, " ".join(problems))
