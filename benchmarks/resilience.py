"""Drills for unattended operation, run through the `nerloom` command in a temporary folder.

    python -m benchmarks.resilience CONFIG [--kills 20] [--tracking] [--text RAW.txt]

CONFIG needs a dev file. Each drill starts from a store with an older model live, disturbs a run, and
requires that the next run gives the bytes of an undisturbed one while the live model loads throughout.
"""

import argparse
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import nerloom
from benchmarks.commands import NERLOOM, Cost, cost
from storage.files import file_digests


class Drills:
    def __init__(self, config: Path, folder: Path, *, tracking: bool = False) -> None:
        self._folder, self._store = folder, folder / "store"
        self._command = [NERLOOM, "run", str(config), "--storage", str(self._store), "--json"]
        self._command += [] if tracking else ["--no-tracking"]
        self._random = random.Random(0)
        self._command += ["--set=publish.tolerance=100"]
        self._finish("--set=seed=1")  # an earlier version, for readers to load meanwhile
        for step in (self._store / "checkpoints").iterdir():
            shutil.rmtree(step)
        shutil.copytree(self._store, folder / "before")
        start = time.perf_counter()
        self._expected = file_digests(Path(self._finish()["model"]))
        self.seconds = time.perf_counter() - start
        shutil.copytree(self._store, folder / "after")

    def kill(self) -> None:
        with self._drill():
            # A run may beat the clock. Only one that was really killed counts.
            while True:
                process = self._start(start_new_session=True)
                time.sleep(self._random.uniform(0, self.seconds))
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                process.communicate()
                if process.returncode == -signal.SIGKILL:
                    break
                for folder in (self._store / "checkpoints").iterdir():
                    shutil.rmtree(folder)

    def full_disk(self) -> None:
        """A limit on file size stands in for it: writes stop short and fail, and it needs no privileges."""
        sizes = sorted(path.stat().st_size for path in (self._folder / "after").rglob("*") if path.is_file())
        limit = self._random.choice(sizes[len(sizes) * 3 // 4 :]) - 1
        with self._drill():
            process = self._start(
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
            )
            errors = process.communicate()[1]
            assert process.returncode == 1 and "To resume" in errors, errors

    def damage(self) -> None:
        """Truncates, alters or deletes a file in each of a third of the checkpoints."""
        with self._drill("after"):
            steps = sorted((self._store / "checkpoints").iterdir())
            for step in self._random.sample(steps, len(steps) // 3):
                path = self._random.choice(sorted(path for path in step.rglob("*") if path.is_file()))
                content = path.read_bytes()
                damaged = self._random.choice([content[: len(content) // 2], content[::-1], None])
                path.unlink() if damaged is None else path.write_bytes(damaged)

    def two_at_once(self) -> None:
        with self._drill(), ThreadPoolExecutor(2) as pool:
            for outcome in pool.map(lambda _: self._finish(), range(2)):
                self._check(outcome)

    def lost_worker(self) -> None:
        with self._drill(), cluster_that_loses_a_worker() as address:
            self._check(self._finish(f"--set=dask.address={address}"))

    @contextmanager
    def _drill(self, start: str = "before") -> Iterator[None]:
        shutil.rmtree(self._store)
        shutil.copytree(self._folder / start, self._store)
        with _repeating(lambda: nerloom.load(self._store).tag("Ada Okafor joined Siemens."), every=0.25):
            yield
            self._check(self._finish())

    def _check(self, outcome: dict[str, Any]) -> None:
        assert file_digests(Path(outcome["model"])) == self._expected
        assert outcome["live"] == outcome["model"]

    def _start(self, *options: str, **how: Any) -> subprocess.Popen[str]:
        pipe = subprocess.PIPE
        return subprocess.Popen([*self._command, *options], stdout=pipe, stderr=pipe, text=True, **how)

    def _finish(self, *options: str) -> dict[str, Any]:
        process = self._start(*options)
        output, errors = process.communicate()
        assert process.returncode == 0, errors
        return json.loads(output)


@contextmanager
def cluster_that_loses_a_worker() -> Iterator[str]:
    """Two worker processes. The first to be found busy with a step is killed."""
    from distributed import Client, LocalCluster

    killed: list[str] = []
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        with Client(cluster, set_as_default=False) as client:
            processes = client.run(os.getpid)

            def kill_one() -> None:
                if not killed and (
                    busy := [worker for worker, steps in client.processing().items() if steps]
                ):
                    time.sleep(0.2)
                    if client.processing()[busy[0]]:
                        os.kill(processes[busy[0]], signal.SIGKILL)
                        killed.append(busy[0])

            with _repeating(kill_one, every=0.05):
                yield cluster.scheduler_address
        assert killed, "No worker was ever busy."


@contextmanager
def _repeating(action: Callable[[], object], every: float) -> Iterator[None]:
    """In the background. If it ever fails, so does the block."""
    stop = Event()

    def repeat() -> None:
        while not stop.wait(every):
            action()

    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(repeat)
        try:
            yield
        finally:
            stop.set()
        future.result()


def bulk_cost(model: Path, text: Path, copies: int, folder: Path, *options: str) -> Cost:
    """Of tagging `copies` of a file."""
    (inputs := folder / f"text-{copies}").mkdir()
    for number in range(copies):
        shutil.copyfile(text, inputs / f"{number}-{text.name}")
    return cost("bulk", model, inputs, "-o", f"{inputs}-tagged", "--no-tracking", *options, cwd=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("config", type=Path)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--tracking", action="store_true", help="run under Prefect")
    parser.add_argument("--text", type=Path, help="raw text to tag in bulk, once and ten times over")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["PREFECT_HOME"] = str(folder / "prefect")
        drills = Drills(arguments.config, folder, tracking=arguments.tracking)
        print(f"undisturbed: {drills.seconds:.1f} s")
        for drill, times in (
            (drills.kill, arguments.kills),
            (drills.full_disk, 10),
            (drills.damage, 3),
            (drills.two_at_once, 1),
            (drills.lost_worker, 1),
        ):
            for _ in range(times):
                drill()
            print(f"{drill.__name__}: the same model, {times} of {times} times")
        for copies in (1, 10) if arguments.text else ():
            wall, cpu, peak = bulk_cost(folder / "after", arguments.text, copies, folder)
            print(f"bulk, text × {copies}: {wall:.1f} s, {cpu:.1f} CPU s, {peak:.0f} MB at peak")


if __name__ == "__main__":
    main()
