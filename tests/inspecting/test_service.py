"""Against real servers on 127.0.0.1."""

import json
import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event, Thread
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

import nerloom
from benchmarks.commands import NERLOOM
from nerloom.integrations.service import lanes, live, messages
from nerloom.integrations.service.app import create_app
from nerloom.integrations.service.server import listen
from storage.registry import Registry

TEXT = "😀 Ada Okafor left Lisbon."
FORM = """<View>
  <Labels name="names" toName="story">
    <Label value="Person" predicted_values="PER"/><Label value="loc"/>
  </Labels>
  <Text name="story" value="$body"/>
</View>"""


def load(folder):
    return live.Served(folder.name, nerloom.load(folder))


@contextmanager
def serving(model, token=None):
    server = uvicorn.Server(
        uvicorn.Config(create_app(model, token), lifespan="off", log_config=None, access_log=False)
    )
    with listen("127.0.0.1", 0, token) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        (thread := Thread(target=server.run, args=[[listener]])).start()
        try:
            with httpx.Client(base_url=address, timeout=60, trust_env=False, verify=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def wait_for(find):
    deadline = time.monotonic() + 60
    while not find():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def model(job):
    return live.LiveModel(job("fast").storage, load)


@pytest.fixture(scope="module")
def client(model):
    with serving(model) as client:
        yield client


@pytest.fixture
def meddled(model):
    """Serves the model, with a function that is called before each batch is tagged."""

    def start(before):
        def tag_many(documents, threshold):
            before([each.text for each in documents])
            return model.current.tagger.tag_many(documents, threshold=threshold)

        return stack.enter_context(
            serving(SimpleNamespace(current=live.Served("v", SimpleNamespace(tag_many=tag_many))))
        )

    with ExitStack() as stack:
        yield start


def test_simultaneous_requests_each_get_what_the_command_writes(client, job, command, sample, tmp_path):
    texts = [record["text"].replace("\n", " ") for record in sample("test")]
    (tmp_path / "texts.txt").write_text("\n".join(texts), encoding="utf-8")
    expected = {}
    for threshold in (0, 0.99):
        lines = command("tag", job("fast").storage, tmp_path / "texts.txt", "--threshold", threshold).stdout
        expected |= {(it["text"], threshold): it | {"id": "1"} for it in map(json.loads, lines.splitlines())}

    def ask(key):
        return client.post("/tag", json={"texts": ["", key[0]], "threshold": key[1]}).json()

    with ThreadPoolExecutor(8) as threads:
        replies = {key: threads.submit(ask, key) for key in sorted(expected)}
    empty, version = {"id": "0", "text": "", "entities": []}, job("fast").verdict.version
    for key, reply in replies.items():
        assert reply.result() == {"version": version, "documents": [empty, expected[key]]}
        messages.Tagged.model_validate(reply.result())
    assert expected[texts[0], 0]["entities"]


@pytest.mark.parametrize("text", ["", " \r\n", "Half \ud83d of Lisbon", "\x00\u2028Lisbon\n\x1b"])
def test_odd_text_comes_back_as_it_was(client, text):
    def post(path, body):
        return client.post(path, content=json.dumps(body), headers={"content-type": "application/json"})

    assert post("/tag", {"texts": [text]}).json()["documents"][0]["text"] == text
    assert post("/predict", {"tasks": [{"data": {"text": text}}]}).status_code == 200
    assert [post(path, {"text": text}).status_code for path in ("/doccano", "/view")] == [200] * 2
    assert post("/explain", {"text": text}).status_code == (422 if "Half" in text else 200)


def test_explain_gives_what_the_command_prints(client, job, command):
    printed = command("explain", job("fast").storage, TEXT, "--expect", "left", "--json").stdout
    reply = client.post("/explain", json={"text": TEXT, "expected": ["left"]}).json()
    assert messages.Explained.model_validate(reply) and reply["explanations"] == json.loads(printed)


@pytest.mark.parametrize(
    ("path", "body", "said"),
    [
        ("/tag", '{"text": "Secret"}', "body.texts: Field required"),
        ("/tag", '{"texts": "Secret"}', "valid list"),
        ("/tag", '{"texts": ["Secret"], "threshold": NaN}', "body.threshold"),
        ("/tag", '{"texts": ["Secret"', "JSON"),
        ("/tag", json.dumps({"texts": ["Secret"] * 10_001}), "at most 10000"),
        ("/explain", json.dumps({"text": "Secret " * 3000}), "20000"),
        ("/explain", '{"text": "Secret", "label": "PRE"}', "no label"),
        ("/explain", json.dumps({"text": "Secret " * 201, "expected": ["Secret"]}), "over 200 times"),
        ("/setup", '{"schema": "<View"}', "not XML"),
        ("/predict", '{"tasks": [], "label_config": "<!DOCTYPE a []><View/>"}', "DOCTYPE"),
    ],
    ids=lambda value: value[:25],
)
def test_a_bad_request_is_told_why_without_its_text(client, path, body, said):
    reply = client.post(path, content=body, headers={"content-type": "application/json"})
    assert reply.status_code == 422 and said in reply.json()["detail"] and "Secret" not in reply.text


def test_a_body_past_the_limit_is_refused_before_it_is_sent(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as connection:
        connection.sendall(b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10000001\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    assert client.post("/tag", content=(b" " * 10**6 for _ in range(11))).status_code == 413
    assert "Content-Type" in client.post("/tag", content='{"texts": []}').text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:1234", "origin": "http://localhost:1234"}, 200),
        ({"host": "rebound.example"}, 403),
        ({"host": "localhost.example"}, 403),
        ({"origin": "https://site.example"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_without_a_token_only_programs_and_our_own_pages_are_answered(client, headers, status):
    assert client.post("/tag", json={"texts": []}, headers=headers).status_code == status
    assert client.get("/health", headers=headers).status_code == status


def test_a_token_is_asked_of_every_request(model):
    with serving(model, "sésame") as client:
        assert {client.get(path).status_code for path in ("/", "/docs", "/openapi.json", "/health")} == {401}
        for wrong in ("Bearer", "Bearer sesame", "Basic !", "Basic YTo="):
            assert client.get("/health", headers={"authorization": wrong}).status_code == 401
        assert client.get("/health", auth=("anyone", "sésame"), headers={"host": "ner.example"}).is_success
        assert client.get("/health", headers={"authorization": "Bearer sésame".encode()}).is_success


def test_another_address_needs_a_token_and_a_taken_port_is_named(client):
    with pytest.raises(nerloom.InputError, match="NERLOOM_API_TOKEN"):
        listen("127.0.0.2", 0, None)
    with pytest.raises(nerloom.InputError, match="in use"):
        listen("localhost", client.base_url.port, None)


def test_a_response_does_not_wait_for_the_receipt_of_its_headers():
    with (
        listen("127.0.0.1", 0, None) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_long_document_holds_up_no_short_one_and_a_flood_is_turned_away(meddled, monkeypatch):
    begun, released = Event(), Event()
    client, long = meddled(lambda texts: len(texts[0]) > 100 and (begun.set(), released.wait(60))), TEXT * 100
    monkeypatch.setattr(lanes, "MOST_WAITING_CHARACTERS", 1000)
    with ThreadPoolExecutor(1) as thread:
        slow = thread.submit(client.post, "/tag", json={"texts": [long]})
        begun.wait(60)
        statuses = [client.post("/tag", json={"texts": [text]}).status_code for text in (TEXT, long)]
        was_done = slow.done()
        released.set()
    assert statuses == [200, 503] and not was_done and slow.result().is_success


def test_a_failure_spares_other_requests_and_logs_no_text(meddled, caplog):
    def before(texts):
        time.sleep(0.1)  # so that the others gather
        if "Secret" in texts:
            raise KeyError(texts)

    client, texts = meddled(before), [TEXT, TEXT, "Secret", TEXT]
    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(lambda text: client.post("/tag", json={"texts": [text]}), texts))
    assert [reply.status_code for reply in replies] == [200, 200, 500, 200]
    assert "KeyError" in caplog.text and "Secret" not in caplog.text + replies[2].text


def test_it_follows_live_past_a_damaged_version_and_no_request_fails(job, chain, tmp_path, monkeypatch):
    monkeypatch.setattr(live, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(live, "RETRY_SECONDS", 0.1)
    registry = Registry(shutil.copytree(job("fast").storage, tmp_path / "storage"))
    first, second = registry.live(), chain(registry.root, **{"systems.stacking": None}).verdict.version
    registry.promote(first)
    model, seen, ended = live.LiveModel(registry.root, load), [], Event()

    def ask():
        while not ended.wait(0.01):
            seen.append(client.post("/tag", json={"texts": [TEXT]}).raise_for_status().json()["version"])

    with model.following(), serving(model) as client, ThreadPoolExecutor(1) as thread, ExitStack() as stack:
        asking = thread.submit(ask)
        stack.callback(ended.set)
        whole = (weights := max(registry.folder(second).rglob("*.npy"))).read_bytes()
        weights.write_bytes(whole[:-1])
        for pointer in ("nonsense", f"models/{second}"):
            (registry.root / "live").write_text(pointer)
            wait_for(
                lambda pointer=pointer: (
                    ("should name" if pointer == "nonsense" else "Copy or train")
                    in (client.get("/health").json()["problem"] or "")
                )
            )
        assert set(seen) <= {first}
        weights.write_bytes(whole)
        wait_for(lambda: seen[-1:] == [second])
        registry.promote(first)
        wait_for(lambda: seen[-1] == first and not model.problem)
    asking.result()


def test_label_studio_gets_a_prediction_for_every_task_in_its_forms_terms(client, model, caplog):
    version = model.current.version
    assert client.get("/health").json()["status"] == "UP"
    with caplog.at_level(logging.WARNING):
        assert client.post("/setup", json={"project": "1.2", "schema": FORM}).json() == {
            "model_version": version
        }
    assert "lacks MISC, ORG" in caplog.text
    tasks = [{"id": 7, "data": data} for data in ({"body": 3}, {"text": "Oslo", "body": TEXT}, {})]
    results = client.post("/predict", json={"tasks": tasks, "label_config": FORM}).json()["results"]
    assert [(each["model_version"], len(each["result"])) for each in results] == [
        (version, n) for n in (0, 2, 0)
    ]
    assert [(each["from_name"], each["to_name"], each["value"]) for each in results[1]["result"]] == [
        ("names", "story", {"start": 2, "end": 12, "text": "Ada Okafor", "labels": ["Person"]}),
        ("names", "story", {"start": 18, "end": 24, "text": "Lisbon", "labels": ["loc"]}),
    ]
    by_address = FORM.replace("<Text", '<Text valueType="url"')
    results = client.post("/predict", json={"tasks": tasks, "label_config": by_address}).json()["results"]
    assert [each["result"] for each in results] == [[], [], []]
    assert client.post("/webhook", json={"action": "ANNOTATION_CREATED"}).is_success


@pytest.mark.parametrize(("offsets", "start"), [({}, 3), ({"offsets": "graphemes"}, 2)])
def test_doccano_gets_offsets_as_its_editor_counts(client, offsets, start):
    reply = client.post("/doccano", json={"text": TEXT} | offsets).json()
    assert reply[0] == {"label": "PER", "start_offset": start, "end_offset": start + 10}


def test_the_pages_work_offline_on_a_phone_and_keep_text_as_text(client, browser, hostile):
    page, urls, complaints = browser.new_page(viewport={"width": 360, "height": 640}), [], []
    page.on("request", lambda request: urls.append(request.url))
    for event in ("console", "pageerror"):
        page.on(event, lambda complaint: complaints.append(complaint))
    page.goto(str(client.base_url))
    page.fill("textarea", f"{TEXT}\n{hostile[0][0]} {hostile[0][1]}")
    page.click("[type=submit]")
    assert page.inner_text("#marked mark") == "Ada OkaforPER" and hostile[0][1][:10] in page.inner_text(
        "#marked"
    )
    page.click("#why")
    assert "Log odds" in page.inner_text("details") and not page.locator("main img, main script").count()
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.click("nav >> text=API")
    page.wait_for_selector("form.card")
    assert page.locator("form.card").count() == len(client.get("/openapi.json").json()["paths"])
    for form in page.locator("form.card").all():
        form.locator("button").click()
        form.locator("pre").wait_for()
        assert form.locator("output").inner_text() == "200 OK"
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not complaints and all(url.startswith(str(client.base_url)) for url in urls)


def test_the_command_lays_rules_over_a_copied_model_and_logs_no_text(job, tmp_path):
    (tmp_path / "patterns.yaml").write_text(r"ORDER: ['AB-\d{6}']")
    words = [
        "api",
        shutil.copytree(job("fast").model, tmp_path / "copy"),
        "--port=0",
        "--patterns",
        tmp_path / "patterns.yaml",
    ]
    with subprocess.Popen(
        [NERLOOM, *words], stderr=subprocess.PIPE, text=True, env=os.environ | {"NERLOOM_API_TOKEN": "t"}
    ) as process:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
            reply = httpx.post(
                f"{address}/tag?Secret", json={"texts": ["Secret AB-123456"]}, auth=("", "t"), trust_env=False
            ).json()
        finally:
            process.send_signal(signal.SIGINT)
        assert process.stderr.read() == ""
    assert process.returncode == 0 and reply["version"] == job("fast").verdict.version
    assert reply["documents"][0]["entities"][-1]["label"] == "ORDER"
