"""No command loses or exposes a file of the user's, and none ends in a traceback on a hostile machine."""

import json
import os
import resource
import shlex
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import nerloom
from benchmarks.commands import NERLOOM
from nerloom.base.threads import thread_count
from storage.files import files_in

STORED = Path(__file__).parents[1] / "model" / "stored"
# Root may write anywhere, unless it gives that up.
AS_A_USER = "setpriv --bounding-set=-dac_override,-dac_read_search " if os.geteuid() == 0 else ""


@pytest.fixture
def shell(tmp_path):
    """Runs a line in a project of the first release, whose store is .nerloom."""
    shutil.unpack_archive(STORED / "format-1-crf.zip", tmp_path)
    (tmp_path / "in.txt").write_text("We flew to Berlin.\n")

    def shell(line, code=0, **how):
        line = line.replace("nerloom ", f"{shlex.quote(NERLOOM)} ", 1)
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line], cwd=tmp_path, capture_output=True, text=True, **how
        )
        assert done.returncode == code, done.stderr
        assert done.stderr.count("\n") == bool(code), done.stderr
        return done.stderr or done.stdout

    return shell


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")
    return [folder / name for name in names]


def read_only(folder):
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode & ~0o222)


@pytest.mark.parametrize(
    "name", ["models/draft/notes.txt", "checkpoints/epoch-3/weights", "runs/latest", "live"]
)
def test_storage_is_refused_where_the_user_has_things_of_the_same_name(fresh, name):
    put(fresh.folder, name)
    before = files_in(fresh.folder)
    with pytest.raises(
        nerloom.InputError, match=f"holds {name.partition('/')[0]}, which nerloom did not make"
    ):
        fresh.run({"storage": fresh.folder})
    assert files_in(fresh.folder) == before


def test_an_existing_store_keeps_working_and_loses_only_what_nerloom_made(trained):
    old, step = trained.registry.live(), trained.storage / "checkpoints" / "train.initial"
    (trained.storage / ".nerloom-store").unlink()
    names = (
        "models/draft/a",
        "models/my-bert/model.json",
        "checkpoints/epoch-3/a.json",
        "checkpoints/a",
        "runs/a.claim",
    )
    mine = put(trained.storage, *names, f"models/{old}/notes.txt") + put(step, "notes.txt", "draft/a")
    trained.registry.promote(trained.run({"systems.initial.settings.k": 3, "train.folds": 2}).verdict.version)
    assert trained.command("prune", "--keep", "0").returncode == 0
    assert [path.read_text() for path in mine] == ["mine"] * len(mine)
    assert list(files_in(trained.registry.folder(old))) == ["notes.txt"]
    assert not trained.registry.record_folder(old).exists()


def test_what_is_made_from_a_private_file_is_private(trained, tmp_path):
    def readable_by_others(folder):
        files = [path for path in files_in(folder).values() if path.stat().st_size]
        modes = {
            path: [each.stat().st_mode for each in (path, *path.parents) if each.is_relative_to(folder)]
            for path in files
        }
        return {
            path.relative_to(folder).parts[0] for path in files if all(mode & 0o044 for mode in modes[path])
        }

    assert {"checkpoints", "records"} <= readable_by_others(trained.storage)
    for name in ("train.jsonl", "raw.txt"):
        (trained.folder / name).chmod(0o600)
    outcome = trained.run()
    assert readable_by_others(trained.storage) <= {"live", "runs", "models"}
    assert not any(path.stat().st_mode & 0o077 for path in (outcome.report, *outcome.model.rglob("*")))
    new = trained.run({"storage": tmp_path / "new"}).storage
    assert not any(path.stat().st_mode & 0o077 for path in new.rglob("*.parquet"))
    trained.command("tag", new, "raw.txt", "-o", "out.jsonl")
    trained.command("bulk", new, "raw.txt", "-o", "shards", "--no-tracking")
    for name in ("out.jsonl", "shards/part-000000.parquet"):
        assert stat.S_IMODE((trained.folder / name).stat().st_mode) == 0o600


@pytest.mark.parametrize("output", ["/dev/stdout >> log", "/dev/fd/3 3>> log"])
def test_a_stream_that_the_shell_opened_is_written_to_and_not_replaced(shell, tmp_path, output):
    (tmp_path / "log").write_text("before\n")
    shell(f"nerloom tag .nerloom in.txt -o {output}")
    before, line = (tmp_path / "log").read_text().splitlines()
    assert before == "before" and json.loads(line)["entities"]


@pytest.mark.parametrize(
    "line",
    ["tag .nerloom -o f.jsonl < f.jsonl", "tag .nerloom f.jsonl >> f.jsonl", "convert f.jsonl -o ./f.jsonl"],
)
def test_an_input_is_never_the_output(shell, tmp_path, line):
    text = '{"text": "In Berlin.", "label": [[3, 9, "LOC"]]}\n'
    (tmp_path / "f.jsonl").write_text(text)
    assert "would replace an input" in shell(f"nerloom {line}", 2)
    assert (tmp_path / "f.jsonl").read_text() == text


def test_a_reader_that_has_seen_enough_is_no_error(shell, tmp_path):
    (tmp_path / "long.txt").write_text("We flew to Berlin.\n" * 20_000)
    assert "Berlin" in shell("nerloom tag .nerloom long.txt | head -1")


@pytest.mark.parametrize("line", ["tag .nerloom in.txt", "models"])
def test_a_full_device_gets_one_message(shell, line):
    assert "No space left" in shell(f"nerloom {line} > /dev/full", 1)


@pytest.mark.parametrize("content", [b"", b"\xff\0\x80", b"../../elsewhere"])
def test_a_damaged_live_file_says_how_to_mend_it(shell, tmp_path, content):
    store = tmp_path / ".nerloom"
    version = nerloom.load(store).folder.name
    (store / "live").write_bytes(content)
    with pytest.raises(nerloom.InputError, match=r"live: .* damaged.*nerloom promote"):
        nerloom.load(store)
    assert "nerloom promote" in shell("nerloom prune --keep 0", 2)
    shell(f"nerloom promote {version}")
    assert nerloom.load(store).labels


@pytest.mark.parametrize("key", ["format", "parts", "checksums", "deployment", "deployment.language"])
def test_a_manifest_that_lacks_a_key_is_damaged(shell, tmp_path, key):
    path = nerloom.load(tmp_path / ".nerloom").folder / "model.json"
    manifest, (*outer, inner) = json.loads(path.read_text()), key.split(".")
    del (manifest[outer[0]] if outer else manifest)[inner]
    path.write_text(json.dumps(manifest))
    with pytest.raises(nerloom.InputError, match=r"model\.json: .* damaged"):
        nerloom.load(path.parent)


def test_a_read_only_store_tags_and_refuses_the_rest_in_one_line(shell, tmp_path):
    read_only(tmp_path / ".nerloom")
    train = Path(nerloom.__file__).parent / "sample/en/dev.jsonl"
    assert "Berlin" in shell(f"{AS_A_USER}nerloom tag .nerloom in.txt")
    (tmp_path / "pipeline_config.yaml").write_text(f"data: {{train: {train}}}")
    for line in ("prune", "run --no-tracking"):
        assert "Change its permissions" in shell(f"{AS_A_USER}nerloom {line}", 2)


@pytest.mark.parametrize("command", ["prune", "promote 0059"])
def test_a_store_on_a_read_only_file_system_is_refused_in_one_line(shell, command):
    mounted = "unshare -rm sh -c 'mount --bind -o ro .nerloom/ .nerloom/ && {}'"
    if subprocess.run(["sh", "-c", "unshare -rm mount --bind . ."], capture_output=True).returncode:
        pytest.skip("This machine allows no private mounts.")
    assert "Read-only file system" in shell(mounted.format(f"nerloom {command}"), 2)


def test_kernels_run_where_nothing_can_be_written(shell, tmp_path):
    """They are read from the install's own cache where it has them, and otherwise compiled anew."""
    shutil.copytree(Path(nerloom.__file__).parent, tmp_path / "install/nerloom")
    for cached in (tmp_path / "install").rglob("hashing.*.nb?"):
        cached.unlink()
    read_only(tmp_path / "install")
    home = str(tmp_path / "install/home")
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": "install", "HOME": home, "XDG_CACHE_HOME": home}
    script = (
        "import nerloom; print(nerloom.__file__, nerloom.load('.nerloom').tag('We flew to Berlin.').entities)"
    )
    printed = shell(f'{AS_A_USER}{sys.executable} -c "{script}"', env=environment)
    assert "install/nerloom" in printed and "Berlin" in printed


def test_threads_keep_within_a_cpu_quota(monkeypatch):
    monkeypatch.delenv("NERLOOM_THREADS", raising=False)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda cores: 1)
    assert thread_count() == 1


@pytest.mark.parametrize(
    "text",
    [
        "data: &data {train: a, more: *data}",
        "data: {train: &paths [*paths]}",
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(12)),
        "a0: &a0 {x: 1}\n"
        + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}*a0]}}\n" for n in range(12)),
    ],
    ids=["recursive section", "recursive list", "nested lists", "nested merges"],
)
def test_yaml_that_grows_without_bound_is_refused(shell, tmp_path, text):
    (tmp_path / "bomb.yaml").write_text(text)

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    assert "bomb.yaml:" in shell("nerloom status bomb.yaml", 2, preexec_fn=cap, timeout=30)
