"""Failed downloads, against a Hub and a proxy that the test itself serves."""

import os
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import huggingface_hub
import pytest

from nerloom.base.errors import InputError
from nerloom.features.encoder.hub import download

REFUSALS = {"gated": (403, "GatedRepo"), "absent": (404, "RepoNotFound"), "young": (404, "RevisionNotFound")}


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        status, code = next((each for name, each in REFUSALS.items() if name in self.path), (400, ""))
        self.send_response(status)
        self.send_header("X-Error-Code", code)
        self.end_headers()

    def do_CONNECT(self):
        self.send_error(407)

    def log_message(self, *_):
        pass


@pytest.fixture
def address(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        huggingface_hub.close_session()
        yield f"127.0.0.1:{server.server_port}"
        huggingface_hub.close_session()
        server.shutdown()


def failure(name):
    with pytest.raises(
        InputError, match=r"^embed\.encoder: .* could not be downloaded.*name a folder"
    ) as caught:
        download(name, None, ["*.json"], "embed.encoder")
    return str(caught.value)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("some/gated", "accept its terms"),
        ("some/absent", "no such model"),
        ("some/young", "no such revision"),
        ("not/a/name", "owner/model"),
        ("some/other", "Bad request."),
    ],
)
def test_a_refusal_has_its_remedy(address, name, remedy):
    assert remedy in failure(name)


@pytest.mark.parametrize(("scheme", "remedy"), [("http", "proxy refused"), ("ftp", "address cannot be used")])
def test_a_proxy_that_fails_is_named(address, monkeypatch, scheme, remedy):
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", f"https://{address}")
    monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://{address}")
    assert remedy in failure("some/model")


def test_a_hub_that_does_not_answer_is_named(address, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "could not be reached" in failure("some/model")


def test_offline_mode_is_named(address, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE is set" in failure("some/model")
