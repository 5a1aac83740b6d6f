import json
import textwrap
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerloom.corpus.formats import prose
from nerloom.corpus.markup import html_prose, markdown_prose
from nerloom.corpus.reading import ReadOptions, read_raw
from nerloom.corpus.wrapping import is_wrapped_prose
from nerloom.sample import FOLDER

WRAPPED = "Ada Müller flew on Monday from the airport in Lisbon to a meeting in New\nYork, where it rained.\n"
PAGE = """<!DOCTYPE html>
<title>News</title><style>p::after { content: "Ada Müller" }</style>
<script>document.write("<p>Ada Müller</p>")</script><!-- Ada Müller -->
<p title="Ada Müller">😀 We met <b>Ada</b> M&uuml;ller in <a href="/New York">New
   York</a>.<br>She is at AT&amp;T, and 1 < 2.<p>Run <code>New York</code> now
"""
MARKDOWN = """---
author: Ada Müller
---
# News

😀 We met **Ada** M&uuml;ller in [New
York](https://example.org/New_York "New York").\\
She is at AT\\&T, and 1 < 2.

```
Ada Müller
```
<script>
Ada Müller
</script>

- Run `New York` ![New York](a.png) <span title="New York">now</span>

[New York]: https://example.org
"""
PROSE = "News\n\n😀 We met Ada Müller in New York.\nShe is at AT&T, and 1 < 2.\n\nRun now"
each_markup = pytest.mark.parametrize(
    ("name", "markup"), [("a.html", PAGE), ("a.md", MARKDOWN)], ids=["html", "md"]
)


def records(result):
    return list(map(json.loads, result.stdout.splitlines()))


def raw_lines(language):
    return (FOLDER / language / "raw.txt").read_text("utf-8").splitlines()


@each_markup
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markup_is_not_tagged_and_offsets_lead_into_the_file(save, tag, name, markup, line_end):
    path = save(name, markup := markup.replace("\n", line_end))
    assert [each.text for each in read_raw([path])] == [PROSE]
    [record] = records(result := tag(path))
    assert (record["id"], record["text"]) == (name, markup) and "one document for each file" in result.stderr
    assert all(markup[each["start"] : each["end"]] == each["text"] for each in record["entities"])
    listed = [each["text"] for each in record["entities"] if each["confidence"] == 1]
    assert [(text[:2], text[-2:]) for text in listed] == [
        ("Ad", "er"),
        ("Ne", "rk"),
        ("AT", "&T" if name == "a.md" else ";T"),
    ]


@each_markup
def test_redacted_markup_keeps_nothing_that_was_not_searched(save, tag, name, markup):
    text = tag(save(name, markup), "--to", "redacted").stdout
    assert "met [PER] in [LOC]." in text and "Müller" not in text and "York" not in text


@each_markup
def test_markup_by_line_and_by_paragraph(save, name, markup):
    lines = list(read_raw([save(name, markup)], ReadOptions(documents="line")))
    assert [each.as_in_file().text for each in lines] == markup.splitlines()
    assert "😀 We met Ada Müller in New" in [each.text for each in lines]
    paragraphs = list(read_raw([save(name, markup)], ReadOptions(documents="paragraph")))
    assert [each.text for each in paragraphs] == PROSE.split("\n\n")
    assert all(markup.startswith(each.as_in_file().text, each.meta["offset"]) for each in paragraphs)


SCRAPS = [
    *"a é<>&;#*_`[]()!|\\-\n\r\t",
    "<p>",
    "</p>",
    "<b ",
    "<!--",
    "-->",
    "<pre>",
    "&amp;",
    "&#233;",
    "    ",
]


@pytest.mark.parametrize("parse", [html_prose, markdown_prose])
@given(markup=st.lists(st.sampled_from(SCRAPS), min_size=5, max_size=40).map("".join))
def test_any_markup_gives_pieces_in_order_that_the_file_spells(parse, markup):
    reached = 0
    for _, text, start, end in parse(markup):
        assert reached <= start < end and (markup[start:end] == text or markup[start] == "&")
        reached = end


def test_wrapped_prose_is_one_document_and_says_so_once(save, tag):
    paths = [save(f"{month}/a.txt", WRAPPED) for month in ("jan", "feb")]
    found = records(result := tag(*paths))
    assert [(each["id"], each["text"]) for each in found] == [("jan/a.txt", WRAPPED), ("feb/a.txt", WRAPPED)]
    assert "New\nYork" in [each["text"] for each in found[0]["entities"]]
    assert result.stderr.count("wrapped prose") == 1
    for words, how in (
        ([paths[0], "--documents=line"], {}),
        ([paths[0], "--format=text"], {}),
        ([], {"input": WRAPPED}),
    ):
        assert [each["text"] for each in records(tag(*words, **how))] == WRAPPED.splitlines()


@pytest.mark.parametrize(("language", "width"), [("en", 40), ("en", 72), ("de", 100), ("zh", 35)])
def test_wrapping_is_recognised_in_any_case(language, width):
    text = "\n\n".join(textwrap.fill(line, width) for line in raw_lines(language)[:4])
    assert all(is_wrapped_prose(each.split("\n")) for each in (text, text.lower(), text.upper()))


@pytest.mark.parametrize(
    "lines",
    [
        raw_lines("en"),
        raw_lines("zh"),
        [f"{sentence}." for line in raw_lines("en") for sentence in line.split(". ") if len(sentence) < 70],
        [sentence.lower() for line in raw_lines("en") for sentence in line.split(". ") if len(sentence) < 70],
        [f"Ticket {number}. The printer in the Berlin office is broken again" for number in range(30)],
        [f"2026-01-{day:02} INFO the job for Ada Okafor is done. Next one" for day in range(1, 30)],
        ["Ada Okafor joined Siemens in Berlin", "Pia Venn left Port Anselm today."],
        ["Ada Okafor", "Port Anselm", "and so on"],
    ],
)
def test_a_text_on_each_line_is_not_taken_for_wrapping(lines):
    assert not is_wrapped_prose(lines)


def test_paragraphs_know_their_line_and_offset_and_stand_in_for_a_huge_file(save, monkeypatch):
    text = f"\n{WRAPPED} \n\n{WRAPPED}".replace("\n", "\r\n")
    asked = list(read_raw([path := save("a.txt", text)], ReadOptions(documents="paragraph")))
    assert [each.id for each in asked] == ["a.txt:2", "a.txt:6"]
    assert all(text.startswith(each.text + "\r\n", each.meta["offset"]) for each in asked)
    monkeypatch.setattr(prose, "LONGEST_WRAPPED_DOCUMENT", 100)
    assert list(read_raw([path])) == asked


def test_a_readme_among_texts_is_tagged(save, tag):
    folder = save("in/README.md", "Ada Müller").parent
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("README", "New York")
        archive.writestr(".DS_Store", "litter")
    assert [each["id"] for each in records(tag(folder))] == ["README.md", "README:1"]
