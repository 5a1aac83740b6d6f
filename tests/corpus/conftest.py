import io

import openpyxl
import pytest

from nerloom.corpus.files import find_files
from nerloom.corpus.reading import ReadOptions, read_corpus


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
