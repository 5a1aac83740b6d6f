"""Which pieces a word gets. `make test` runs this under tokenizers 1, and `make test-encoder` under 0.23."""

import json

import pytest

from nerloom.features.encoder.pieces import Splitter

VOCABULARY = "[UNK] [CLS] [SEP] ? [ ] # 在 年 1998 1 9 8 ##9 o l b ##l Ada Oka ##for S ##EP a".split()  # noqa: SIM905


def splitter(folder, model, **parts):
    blank = dict.fromkeys(
        ["truncation", "padding", "normalizer", "pre_tokenizer", "post_processor", "decoder"]
    )
    path = folder / "tokenizer.json"
    path.write_text(json.dumps({"version": "1.0", "added_tokens": [], **blank, "model": model, **parts}))
    return Splitter(path)


def pieces_by_word(splitter, vocabulary, words):
    pieces = splitter.pieces(words)
    return [
        " ".join(vocabulary[id] for id in pieces.ids[a:b])
        for a, b in zip(pieces.firsts, pieces.ends, strict=True)
    ]


@pytest.fixture(scope="module")
def word_piece(tmp_path_factory):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False) | {"special": True}
    return splitter(
        tmp_path_factory.mktemp("tokenizer"),
        {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {piece: id for id, piece in enumerate(VOCABULARY)},
        },
        added_tokens=[{"id": id, "content": piece, **flags} for id, piece in enumerate(VOCABULARY[:3])],
        normalizer={
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": True,
            "strip_accents": None,
            "lowercase": False,
        },
        pre_tokenizer={"type": "BertPreTokenizer"},
        post_processor={"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        truncation={"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
    )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([" Ada", " Okafor", " Zed", " a"], ["Ada", "Oka ##for", "[UNK]", "a"]),
        ([" 在", "1", "9", "9", "8", "年"], ["在", "1998", "1998", "1998", "1998", "年"]),
        ([" 在", "C", "o", "l", "b", "年"], ["在", "[UNK]", "[UNK]", "[UNK]", "[UNK]", "年"]),
        ([" [SEP]", " ##", " a"], ["[ S ##EP ]", "# #", "a"]),
        ([" a", " \ufffd", " b", " \ufffd"], ["a", "b", "b", "b"]),
        ([" \ufffd"], ["?"]),
        ([" \ud800", " a"], ["?", "a"]),
        ([" Ada", " Okafor"] * 900, ["Ada", "Oka ##for"] * 900),
    ],
    ids=["spaced", "shared", "unknown", "marks", "dropped", "nothing", "surrogate", "long"],
)
def test_each_word_gets_the_pieces_that_spell_it(word_piece, words, expected):
    assert pieces_by_word(word_piece, VOCABULARY, words) == expected


def test_the_marks_around_a_window_are_the_tokenizers(word_piece):
    assert (word_piece.opening, word_piece.closing) == ([1], [2])


def test_a_piece_that_is_only_a_space_goes_with_the_next_word(tmp_path):
    vocabulary = ["<unk>", "▁", "?", "東", "京", "の", "東京", "▁to"]
    unigram = splitter(
        tmp_path,
        {"type": "Unigram", "unk_id": 0, "vocab": [[piece, -1.0] for piece in vocabulary]},
        pre_tokenizer={"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True},
    )
    assert pieces_by_word(unigram, vocabulary, [" to", " 東", "京", "の"]) == ["▁to", "▁ 東京", "東京", "の"]
