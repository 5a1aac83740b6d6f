import io

import openpyxl
import pytest
from typer.testing import CliRunner

import flows
from nerloom.config import load_config
from nerloom.corpus.files import find_files
from nerloom.corpus.reading import ReadOptions, read_corpus
from nerloom.sample import FOLDER
from nerloom_cli.main import app


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    def read(name, content, **options):
        return read_corpus(find_files([save(name, content)]), ReadOptions(**options))

    return read


@pytest.fixture
def names(read):
    """The entities of a file as "text/label"."""

    def names(name, content, **options):
        documents = read(name, content, **options).documents
        return [f"{entity.text}/{entity.label}" for document in documents for entity in document.entities]

    return names


@pytest.fixture
def workbook():
    """The bytes of an .xlsx file with these sheets."""

    def workbook(**sheets):
        book, stream = openpyxl.Workbook(), io.BytesIO()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(stream)
        return stream.getvalue()

    return workbook


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The storage folder of a model of the English sample."""
    storage = tmp_path_factory.mktemp("model") / "store"
    settings = {"data.train": FOLDER / "en/train.jsonl", "language": "en", "storage": storage}
    flows.train(load_config(None, settings), tracking=False)
    return storage


@pytest.fixture
def tag(model, save):
    """Runs `nerloom tag`, with a list that makes sure of some names."""
    names = save("names.csv", "name,label,id\nAda Müller,PER,Q1\nNew York,LOC,\nAT&T,ORG,\n")

    def tag(*words, **how):
        words = ["tag", model, *words, "--gazetteers", names]
        return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False, **how)

    return tag
