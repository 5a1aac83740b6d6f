import unicodedata

import pytest

from nerloom.base.arrays import code_points
from nerloom.text import characters
from nerloom.text.characters import character_classes, folded
from nerloom.text.language import by_character, detect_language


def test_code_points_line_up_with_indices_even_for_surrogates():
    text = "a\x00é😀\ud83d\ude00\udfff"
    assert code_points(text).tolist() == [ord(character) for character in text]


@pytest.mark.parametrize(
    ("name", "members"),
    [
        ("SPACE", " \t\n\xa0\u3000"),
        ("CONTROL", "\x00\x1b\x7f\u200b\u202e\ufeff"),
        ("PUNCTUATION", ".-’。«"),
        ("SYMBOL", "$+€😀\ud800\U0010ffff"),
        ("HAN", "中國〇𠮷"),
        ("UPPER", "AÄΩЖＡ"),
        ("LOWER", "aßωжａ"),
        ("LETTER", "אبあ한क"),
        ("DIGIT", "7７٣₂"),
        ("MARK", "\u0301\u093f\U0001f3fd"),
        ("JOINER", "\xad\u200d\ufe0f\U000e0067"),
    ],
)
def test_classes(name, members):
    assert set(character_classes()[code_points(members)].tolist()) == {getattr(characters, name)}


def test_every_combining_mark_clings():
    marks = [point for point in range(0x20000) if unicodedata.category(chr(point))[0] == "M"]
    assert (character_classes()[marks] >= characters.MARK).all()


def test_folding_keeps_the_length():
    plain = folded()[code_points("İSTANBUL Straße ＡＢｃ１２ “O’Neil” ǅ 中，")]
    assert "".join(map(chr, plain)) == 'istanbul straße abc12 "o\'neil" ǆ 中，'


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (["林小雨加入了Northwind Labs。"], "zh"),
        (["The sign over the door read 欢迎."], "en"),
        (["Hello", "今天天气很好"], "zh"),
        ([], "en"),
    ],
)
def test_language_detection(texts, language):
    assert detect_language(iter(texts)) == language


def test_languages_without_spaces_go_by_character():
    assert all(map(by_character, ["zh", "zh-Hant", "ZH_tw", "yue", "ja", "ko", "th"]))
    assert not any(map(by_character, ["en", "de-CH", "tr", "zu"]))
