"""The manual's examples work, and its links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from typer.main import get_command

from benchmarks.commands import NERLOOM
from nerloom.config import Config, load_config
from nerloom.config.schema import SystemSettings
from nerloom.features.catalogue import FAMILIES
from nerloom_cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page].read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [code for language, code in found if language in languages]


def commands(page):
    lines = [line.removeprefix("$ ") for code in blocks(page, "sh", "console") for line in code.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("nerloom ")]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    for words in (["init", "."], ["run", "--no-tracking"]):
        subprocess.run([NERLOOM, *words], cwd=folder, check=True, capture_output=True)
    return folder


def test_the_training_page_runs(project):
    assert len(commands("training.md")) > 5
    for words in commands("training.md"):
        untracked = ["--no-tracking"] * (words[0] == "run")
        done = subprocess.run([NERLOOM, *words, *untracked], cwd=project, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", ["README.md", "python.md", "inspecting.md", "tagging.md"])
def test_python_examples_run(page, project, monkeypatch, capsys):
    monkeypatch.chdir(project)
    names = {"nerloom": __import__("nerloom"), "text": "The council met in Lisbon in the spring."}
    for code in blocks(page, "python"):
        exec(code, names)
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", sorted(PAGES))
def test_commands_configs_and_links_are_valid(page, tmp_path):
    for name, *arguments in commands(page):
        get_command(app).commands[name].make_context(name, arguments)
    for code in blocks(page, "yaml"):
        if "encoder" not in code:
            (tmp_path / "config.yaml").write_text(code)
            load_config(tmp_path / "config.yaml", {"data.train": "train.conll"})
    prose = re.sub(r"`[^`\n]+`", "code", PAGES[page].read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]


def test_every_key_and_column_is_documented():
    page = PAGES["configuration.md"].read_text("utf-8")
    keys = [
        ".".join(filter(None, (name, inner)))
        for name, field in Config.model_fields.items()
        for inner in getattr(field.annotation, "model_fields", [""])
    ]
    columns = {name.rstrip("12345") for name in FAMILIES}
    assert [name for name in (*keys, *SystemSettings.model_fields, *columns) if f"`{name}" not in page] == []
