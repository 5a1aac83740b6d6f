"""Against a real server: the one that `nerloom serve` starts. It runs until the test of Ctrl-C."""

import asyncio
import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from threading import Thread
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
from starlette.requests import Request
from starlette.responses import Response

import flows
from benchmarks.commands import NERLOOM
from benchmarks.resilience import cluster_that_loses_a_worker
from flows.hosting.server import Server
from nerloom.base.errors import InputError
from nerloom.base.privacy import public_account
from nerloom.base.web import patient
from nerloom.corpus.source import quoted
from storage.checkpoints import Store
from storage.files import file_digests
from storage.steps import InputChanged, Step, report_progress

BEFORE_STACK = ["ingest", "segment", "gazetteer", "featurize", "train"]


def wait_for(find, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.25)
    return found


class Served:
    def __init__(self, project, *options):
        self.project, self.log = project, project.folder / "serve.log"
        with self.log.open("w") as log:
            command = [NERLOOM, "serve", "--port", "0", *options]
            self.process = subprocess.Popen(command, cwd=project.folder, stderr=log, start_new_session=True)

    def connect(self):
        wait_for(lambda: "Ctrl-C stops" in self.log.read_text() or self.process.poll() is not None)
        self.url = (self.project.storage / "server").read_text()
        (self.deployment,) = self.post(
            "deployments/filter", deployments={"name": {"like_": self.project.folder.name}}
        )

    def post(self, path, **body):
        return httpx.post(f"{self.url}/{path}", json=body, timeout=60, verify=False).raise_for_status().json()

    def runs(self, *types):
        return self.post(
            "flow_runs/filter", flow_runs={"state": {"type": {"any_": types}}}, sort="START_TIME_ASC"
        )

    def of_run(self, kind, run, **options):
        return self.post(f"{kind}/filter", flow_runs={"id": {"any_": [run["id"]]}}, **options)

    def start(self, **parameters):
        return self.post(f"deployments/{self.deployment['id']}/create_flow_run", parameters=parameters)

    def finished(self, run):
        ended = ("COMPLETED", "FAILED", "CRASHED", "CANCELLED")
        return wait_for(
            lambda: [each for each in self.of_run("flow_runs", run) if each["state_type"] in ended]
        )[0]

    def stages(self, run, last):
        """The newest task run of each name, once `last` is on record."""

        def find():
            tasks = self.of_run("task_runs", run, sort="EXPECTED_START_TIME_ASC")
            newest = {task["name"]: task for task in tasks}
            return newest.get(last, {}).get("state_type") in ("COMPLETED", "FAILED") and newest

        return wait_for(find)

    def logs(self, run):
        return "\n".join(
            log["message"] for log in self.post("logs/filter", logs={"flow_run_id": {"any_": [run["id"]]}})
        )


@pytest.fixture(scope="module")
def served(trained_sample, tmp_path_factory):
    """Scheduled every second, with a rollback behind it, until the first run has ended."""
    project = trained_sample.copy(tmp_path_factory.mktemp("served") / "project")
    project.run({"systems.seed_lists.settings.k": 9, "publish.tolerance": 100})
    chosen = project.registry.live()
    project.run({"publish.tolerance": 100})
    served = Served(project, "--cron", "* * * * * *", "--timezone", "Asia/Tokyo")
    served.chosen = project.registry.promote(chosen)
    try:
        served.connect()
        wait_for(lambda: served.runs("COMPLETED", "FAILED", "CRASHED"))
        served.post(f"deployments/{served.deployment['id']}/pause_deployment")
        wait_for(lambda: not served.runs("PENDING", "RUNNING", "SCHEDULED"))
        yield served
    finally:
        served.process.terminate()
        served.process.wait()


def test_a_scheduled_run_fires_and_leaves_a_rollback_in_place(served):
    run = served.runs("FAILED")[0]
    assert run["auto_scheduled"] and served.deployment["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"
    assert run["state_name"] == "HeldBack" and "rolled back" in run["state"]["message"]
    assert served.project.registry.live() == served.chosen
    assert {task["state_name"] for task in served.stages(run, "publish").values()} == {"Cached", "Skipped"}


def test_runs_that_fall_due_during_another_are_dropped(served):
    runs = served.runs("FAILED")
    assert served.runs("CANCELLED")
    assert all(first["end_time"] <= second["start_time"] for first, second in pairwise(runs))


def test_the_ui_has_arrows_scores_and_a_menu_of_stages(served):
    run = served.runs("FAILED")[0]
    stages = served.stages(run, "publish")
    parents = {parent["id"] for inputs in stages["featurize"]["task_inputs"].values() for parent in inputs}
    assert parents == {stages[name]["id"] for name in ("segment", "gazetteer", "embed")}
    (scores,) = (each for each in served.of_run("artifacts", run) if each["key"] == "nerloom-scores")
    assert [row["system"] for row in json.loads(scores["data"])][:2] == ["initial", "seed_lists"]
    menu = served.deployment["parameter_openapi_schema"]["properties"]["rerun_this_stage"]["enum"]
    assert menu == ["none", *stages]
    assert "<html" in httpx.get(served.url.removesuffix("api"), follow_redirects=True).text


def test_retry_resumes_a_failed_run_without_redoing_what_it_finished(served):
    (obstacle := served.project.storage / "locks" / "stack.stacking").unlink()
    obstacle.mkdir()
    run = served.finished(served.start(rerun_this_stage="train", and_all_that_follows=True))
    obstacle.rmdir()
    assert run["state_type"] == "FAILED"
    assert run["state"]["message"].startswith("stack failed") and "nerloom run" in run["state"]["message"]
    stages = served.stages(run, "stack")
    assert (stages["train"]["state_name"], stages["stack"]["run_count"]) == ("Completed", 1)
    assert stages["train/seed_lists/fold-2"]["state_name"] == "Completed"
    wait_for(lambda: "a rerun was asked for" in served.logs(run))

    served.post(
        f"flow_runs/{run['id']}/set_state", state={"type": "SCHEDULED", "name": "AwaitingRetry"}, force=True
    )
    assert served.finished(run)["state_name"] == "HeldBack"
    stages = served.stages(run, "publish")
    assert [stages[name]["state_name"] for name in (*BEFORE_STACK, "stack")] == ["Cached"] * 5 + ["Completed"]


def test_a_ragged_row_is_a_failed_ingest_and_its_text_stays_here(served):
    (served.project.folder / "ragged.conll").write_text("Ada B-PER\nleft O\nLisbon\n. O\n")
    (config := served.project.folder / "ragged.yaml").write_text("data: {train: ragged.conll}")
    run = served.finished(served.start(config=str(config)))
    assert "ragged.conll:3" in served.stages(run, "ingest")["ingest"]["state"]["message"]
    wait_for(lambda: "Finished in state" in served.logs(run) and "Lisbon" in served.log.read_text())
    assert "Lisbon" not in served.logs(run) + json.dumps([run, served.of_run("task_runs", run)])
    wait_for(
        lambda: (
            not [
                each
                for each in psutil.Process(served.process.pid).children()
                if "prefect.engine" in each.cmdline()
            ]
        )
    )
    assert "Traceback" not in served.log.read_text().partition("Lisbon")[2] + served.logs(run)


def test_a_held_back_model_is_no_error_for_whoever_runs_the_flow(served):
    assert not flows.train(served.project.config).verdict.is_live


def test_a_request_that_gets_503_is_repeated_with_its_body():
    bodies = []

    async def busy_twice(scope, receive, send):
        bodies.append(await Request(scope, receive).body())
        await Response(status_code=200 if len(bodies) > 2 else 503)(scope, receive, send)
        assert len(bodies) > 2  # Starlette, too, raises after a 503.

    async def click():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(patient(busy_twice))) as client:
            return await client.post("http://localhost/", content="run")

    assert asyncio.run(click()).status_code == 200 and bodies == [b"run"] * 3


def test_clicks_that_race_each_other_all_count(served):
    def click(number):
        later = {"type": "SCHEDULED", "state_details": {"scheduled_time": "2100-01-01T00:00:00Z"}}
        run = served.post(f"deployments/{served.deployment['id']}/create_flow_run", state=later)
        return httpx.delete(f"{served.url}/flow_runs/{run['id']}", timeout=60, verify=False).status_code

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(click, range(12))) == {204}
    assert httpx.get(f"{served.url}/health", headers={"host": "rebound.example"}).status_code == 400


def write_number(folder, number):
    (folder / "number").write_text(str(number))


def test_a_lost_connection_is_retried_progress_shows_and_steps_share_task_runs(served, tmp_path, monkeypatch):
    from flows.hosting import artifacts, tracking
    from tasks.running import building, stage
    from tasks.running.run import Run

    monkeypatch.setattr(stage, "RETRY_DELAYS", [0.1])
    monkeypatch.setattr(artifacts, "PROGRESS_SECONDS", 0.2)
    monkeypatch.setattr(building, "MOST_TASK_RUNS", 3)
    errors = iter([ConnectionError("no scheduler")])

    def bars():
        return [each["data"] for each in served.post("artifacts/filter") if each["description"] == "flaky"]

    def slowly(folder):
        report_progress(2, 5)
        wait_for(lambda: 40 in bars())

    @stage.task
    def flaky(run, count):
        if error := next(errors, None):
            raise error
        run.step(Step("slow", slowly))
        return run.steps([Step(f"shard-{at}", write_number, number=at) for at in range(count)], spread=True)

    with Server(served.project.storage) as server:
        tracking.launch(
            lambda run, count: len(flaky(run, count)),
            Run(Store(tmp_path)),
            9,
            flow_name="flaky",
            server=server,
        )
    runs = served.stages(served.runs("COMPLETED")[-1], "flaky")
    assert runs.pop("flaky")["run_count"] == 2 and 100 in bars()
    assert sorted(runs) == [f"shard-{at} and 2 more" for at in (0, 3, 6)]


def test_dask_gives_the_local_output_though_a_worker_is_killed(served, trained_sample, fresh, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", served.url)
    tag = ["bulk", ".nerloom", "raw.txt", "--shard-size=5000", "-o"]
    with cluster_that_loses_a_worker() as address:
        fresh.config.write_text(fresh.config.read_text() + f"dask: {{address: '{address}'}}")
        for words in (["run"], [*tag, "spread", "--no-tracking"]):
            result = fresh.command(*words)
            assert result.returncode == 0, result.stderr
    assert fresh.registry.live() == trained_sample.registry.live()
    assert "train/seed_lists/fold-2" in served.stages(served.runs("COMPLETED")[-1], "publish")
    assert fresh.command(*tag, "local", "--dask=").returncode == 0
    names = set(served.stages(served.runs("COMPLETED")[-1], "gather"))
    assert {"split", "tag", "tag/part-000001", "gather"} <= names
    local, spread = (
        {
            name: digest
            for name, digest in file_digests(fresh.folder / output).items()
            if name.startswith("part-")
        }
        for output in ("local", "spread")
    )
    assert len(local) > 2 and local == spread


def test_a_pause_is_told_and_after_kill_9_no_run_lives_on_or_is_made_up(
    served, trained_sample, tmp_path, monkeypatch
):
    from flows import schedule

    def deploy():
        with Server(project.storage) as server, server.connect():
            return schedule.deploy(project.config, schedule.checked_schedule("* * * * * *", "UTC"))[1]

    def runs(*types):
        return [run for run in served.runs(*types) if run["deployment_id"] == str(made.id)]

    def switch(active):
        url = f"{served.url}/deployments/{made.id}/schedules"
        httpx.patch(f"{url}/{httpx.get(url).json()[0]['id']}", json={"active": active}).raise_for_status()

    monkeypatch.setenv("PREFECT_API_URL", served.url)
    project = trained_sample.copy(tmp_path / "killed")
    made = deploy()
    switch(False)
    killed = Served(project, "--cron", "* * * * * *", "--timezone", "UTC")
    try:
        killed.connect()
        assert "switched off" in killed.log.read_text() and "Training at" not in killed.log.read_text()
        with project.registry.lock():  # The run cannot end by itself.
            switch(True)
            wait_for(lambda: runs("RUNNING"))
            children = psutil.Process(killed.process.pid).children(recursive=True)
            killed.process.kill()
            assert children
            wait_for(lambda: not [each for each in children if is_alive(each)], 30)
    finally:
        killed.process.kill()
        killed.process.wait()
    missed = wait_for(lambda: {run["id"] for run in runs("SCHEDULED") if run["estimated_start_time_delta"]})
    deploy()
    assert not missed & {run["id"] for run in runs("SCHEDULED")} and runs("CRASHED") and not runs("RUNNING")
    served.post(f"deployments/{made.id}/pause_deployment")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_ctrl_c_stops_all_that_serve_started(served):
    run = served.start(rerun_this_stage="ingest", and_all_that_follows=True)
    wait_for(lambda: served.of_run("flow_runs", run)[0]["state_type"] == "RUNNING")
    children, said = psutil.Process(served.process.pid).children(recursive=True), served.log.read_text()
    os.killpg(served.process.pid, signal.SIGINT)
    assert served.process.wait(timeout=60) == 0
    assert len(children) >= 2 and not psutil.wait_procs(children, timeout=10)[1]
    assert "Traceback" not in served.log.read_text().removeprefix(said)
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", urlsplit(served.url).port)) != 0


def test_a_run_starts_a_temporary_server_without_noise(trained):
    result = trained.command("run")
    assert result.returncode == 0
    assert result.stdout.count("Cached") == 10 and "nerloom tag .nerloom FILE" in result.stdout
    assert {line.partition(":")[0] for line in result.stderr.splitlines()} <= {*BEFORE_STACK, "harvest"}


def test_missing_credentials_are_named(tmp_path, monkeypatch):
    class Locked(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_error(401)

        def do_GET(self):
            self.send_error(401)

    with HTTPServer(("127.0.0.1", 0), Locked) as locked:
        Thread(target=locked.serve_forever, daemon=True).start()
        monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{locked.server_port}/api")
        with (
            pytest.raises(InputError, match="PREFECT_API_AUTH_STRING"),
            Server(tmp_path) as server,
            server.connect(),
        ):
            pass
        locked.shutdown()


def test_the_database_of_a_newer_prefect_is_named(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "prefect.db")) as database:
        database.executescript(
            "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('ffff')"
        )
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    with (
        pytest.raises(InputError, match="A newer Prefect"),
        Server(tmp_path / "storage") as server,
        server.connect(),
    ):
        pass


@pytest.mark.parametrize(
    "text", ["Lisbon", 'a" Lisbon "b', '” Lisbon" and “ Lisbon”', "“Lisbon", '"Lisbon' * 20]
)
def test_hiding_the_text_leaves_the_cause(text):
    message = f"a.conll:3: {quoted(text)} has no tag, unlike {quoted(text)}. Add one."
    assert public_account(InputError(message)) == 'a.conll:3: "…" has no tag, unlike "…". Add one.'
    assert "Lisbon" not in public_account(InputError(f'5" disks/ "{message}'))


@pytest.mark.parametrize(
    ("error", "transient"),
    [
        (InputChanged("train.conll changed"), True),
        (ConnectionError("no scheduler"), True),
        (OSError(28, "No space left on device"), False),
        (InputError('train.conll:3: "Lisbon" has no tag'), False),
        (KeyError("Lisbon"), False),
    ],
)
def test_only_what_can_pass_is_retried_and_no_error_quotes_the_corpus(error, transient):
    from tasks.running.failures import is_transient

    assert is_transient(error) == transient
    assert "Lisbon" not in public_account(error)
