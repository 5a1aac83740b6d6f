import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from nerloom.base.errors import InputError
from nerloom.corpus.downloads import MIRROR_VARIABLE, OPEN_CORPORA, RemoteFile, download_corpus

ROWS = b"Pia\tB-PER\n"


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served"))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv(MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield
    server.shutdown()
    server.server_close()


@pytest.fixture
def serve(save):
    def serve(name, split, data):
        corpus = OPEN_CORPORA[name]
        return save(f"served/{corpus.repository}/{corpus.commit}/{corpus.files[split].path}", data)

    return serve


@pytest.fixture
def tiny(monkeypatch, serve):
    files = {split: RemoteFile(split, hashlib.sha256(ROWS).hexdigest()) for split in ("train", "test")}
    monkeypatch.setitem(OPEN_CORPORA, "tiny", replace(OPEN_CORPORA["wnut17"], files=files))
    return {split: serve("tiny", split, ROWS) for split in files}


def test_corpus_is_downloaded_once(tiny, tmp_path):
    paths = download_corpus("tiny", tmp_path / "data")
    assert {split: path.read_bytes() for split, path in paths.items()} == {"train": ROWS, "test": ROWS}
    tiny["train"].unlink()
    assert download_corpus("tiny", tmp_path / "data") == paths


def test_wrong_or_missing_file_leaves_nothing(tiny, tmp_path):
    tiny["test"].write_bytes(b"Pia\tO\n")
    with pytest.raises(InputError, match="sha256"):
        download_corpus("tiny", tmp_path / "data")
    tiny["test"].unlink()
    with pytest.raises(InputError, match="404"):
        download_corpus("tiny", tmp_path / "data")
    assert not (tmp_path / "data").exists()


def test_users_file_is_not_overwritten(tiny, save):
    own = save("data/train.conll", "Mine\tO\n")
    with pytest.raises(InputError, match="in the way"):
        download_corpus("tiny", own.parent)
    assert own.read_text() == "Mine\tO\n"


def test_unknown_name_gets_a_suggestion(tmp_path):
    with pytest.raises(InputError, match='Did you mean "wnut17"'):
        download_corpus("wnut", tmp_path)


@pytest.mark.parametrize(
    ("name", "copy"),
    [
        ("wnut17", "wnut17/{}.conll"),
        ("bc5cdr", "bc5cdr/{}.conll"),
        ("wikigold", "formats/wikigold.conll.txt"),
        ("uner-zh", "formats/zh_gsdsimp-ud-{}.iob2"),
    ],
)
def test_checksums_are_those_of_the_published_files(corpora, serve, tmp_path, name, copy):
    for split in OPEN_CORPORA[name].files:
        serve(name, split, (corpora / copy.format(split)).read_bytes())
    assert download_corpus(name, tmp_path / "data").keys() == OPEN_CORPORA[name].files.keys()
