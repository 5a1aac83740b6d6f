import json
import os
import re
import sys
from html.parser import HTMLParser

import pytest

from nerloom.corpus.display import direction, html_page, terminal_lines
from nerloom.corpus.document import Document, Entity
from nerloom_cli.main import app


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def document(hostile):
    attacks, label = hostile
    return Document("\n".join(attacks), entities=[Entity(0, len(attacks[0]), label, attacks[0], 0.5)])


def test_a_notebook_shows_markup_as_text(document, hostile):
    (first, second, third, _), label = hostile
    page = Page(document._repr_html_())
    assert page.tags == ["p", "mark", "b"]
    assert page.text == f"{first}{label}\n{second}\n{third}\n\\x1b[31m\\x1b]0;title\\x07\\u202e\n"


def test_the_only_escapes_in_a_terminal_are_the_colours(document):
    coloured, plain = ("".join(terminal_lines([document], colour=colour)) for colour in (True, False))
    assert coloured != plain == re.sub("\x1b\\[\\d+m", "", coloured)
    assert plain.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("spans", "shown"),
    [
        ([(0, 13, "A"), (0, 8, "B"), (4, 8, "C")], "[[New [York C] B] City A]"),
        ([(0, 8, "A"), (0, 8, "B")], "[[New York B] A] City"),
        ([(0, 8, "A"), (4, 13, "B")], "[New [York B…] A][ City …B]"),
    ],
)
def test_overlapping_entities_are_all_marked(spans, shown):
    text = "New York City"
    document = Document(text, entities=[Entity(*span, text[span[0] : span[1]]) for span in spans])
    assert "".join(terminal_lines([document], colour=False)) == shown + "\n"
    page = re.sub("<b [^>]*>", " ", re.sub("<mark[^>]*>", "[", document._repr_html_()))
    assert Page(page.replace("</mark>", "]")).text == shown + "\n"


def test_entities_too_deep_to_mark_are_listed():
    document = Document("a" * 9, entities=[Entity(0, end, "A", "a" * end) for end in range(9, 0, -1)])
    assert "".join(terminal_lines([document], colour=False)).endswith("to mark above: a A)\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Google أعلنت عن هاتف جديد", "rtl"),
        ("Apple iPhone 15 מכשיר חדש", "rtl"),
        ("سلام means peace, and is a greeting", "ltr"),
        ("12 34", "ltr"),
    ],
)
def test_the_words_decide_the_direction_and_not_the_first_one(text, expected):
    assert direction(text) == expected and f'dir="{expected}"' in Document(text)._repr_html_()


def test_a_page_shows_ids_as_text():
    assert "<i>ticket 7" in Page("".join(html_page([Document("Hello", "<i>ticket 7")]))).text


@pytest.fixture
def text_file(tmp_path):
    (tmp_path / "text.txt").write_text("Ada Okafor left <b>.\n")
    return tmp_path / "text.txt"


def test_to_html(job, command, text_file):
    page = Page(command("tag", job("fast").storage, text_file, "--to", "html").stdout)
    assert page.tags[-3:] == ["p", "mark", "b"] and "Ada OkaforPER left <b>." in page.text


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("to", "no_colour", "start"),
    [(None, "", "\x1b["), (None, "1", "[Ada Okafor PER] left"), ("jsonl", "", "{")],
)
def test_a_terminal_gets_colour_unless_told_otherwise(job, text_file, monkeypatch, to, no_colour, start):
    storage, (reader, writer) = job("fast").storage, os.openpty()
    monkeypatch.setenv("NO_COLOR", no_colour)
    with (
        os.fdopen(reader, "rb", 0) as screen,
        os.fdopen(writer, "w") as terminal,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", terminal)
        app(["tag", str(storage), str(text_file), *(["--to", to] if to else [])], standalone_mode=False)
        terminal.flush()
        assert screen.read(1000).decode().startswith(start)


def test_a_pipe_gets_json(job, command, text_file):
    assert json.loads(command("tag", job("fast").storage, text_file).stdout)["entities"]
