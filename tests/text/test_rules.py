"""How raw text is cut. Expected tokens are written with spaces between them, and sentences with bars."""

import textwrap
from itertools import pairwise

import numpy as np
import pytest

from nerloom.corpus.document import Document
from nerloom.text.segment import segment
from nerloom.text.sentences import MAX_SENTENCE_TOKENS


def cut(text, language="en"):
    tokens = segment([Document(text)], language)
    forms = tokens.forms()
    return " | ".join(" ".join(forms[first:end]) for first, end in pairwise(tokens.sentence_starts))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a well-known U.S.-based AT&T unit", "a well-known U.S.-based AT&T unit"),
        ("3.5% of 1,000, 6-4, 10:30, 1/2 (-0.5)", "3.5 % of 1,000 , 6-4 , 10:30 , 1/2 ( -0.5 )"),
        ("US$40 or $5 on 1996-08-22.", "US$ 40 or $ 5 on 1996-08-22 ."),
        ("O'Hara's dogs don't; we’ll see, can’t we", "O'Hara 's dogs do n't ; we ’ll see , ca n’t we"),
        ("the U.N.'s and the players' 'plan'", "the U.N. 's and the players ' ' plan '"),
        ("Oslo/Bergen--or not...", "Oslo / Bergen -- or not ..."),
        ("(see https://example.org/a_(b)?c=1).", "( see https://example.org/a_(b)?c=1 ) ."),
        ("www.example.org/x, a.b+c@example.org.", "www.example.org/x , a.b+c@example.org ."),
        (
            "John.Smith@example.org, Jo.Ann.Lee+x@example.org",
            "John.Smith@example.org , Jo.Ann.Lee+x@example.org",
        ),
        ("Mr.Okafor, Mrs.Ito and J.Smith", "Mr. Okafor , Mrs. Ito and J.Smith"),
        ("@ada_o: #big_day #1", "@ada_o : #big_day # 1"),
        ("Zoe\u0308 co\xadop CO₂", "Zoe\u0308 co\xadop CO₂"),
        ("hi👩🏽\u200d🚀🇳🇴🇵🇹❤\ufe0f", "hi 👩🏽\u200d🚀 🇳🇴 🇵🇹 ❤\ufe0f"),
        ("\ufeffa\x00b\x1b \u200d \u200bc", "a b c"),
        ("in北京today", "in 北 京 today"),
    ],
)
def test_english_tokens(text, expected):
    assert cut(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. J. A. Oyelaran left. Nobody knew.", "Dr. J. A. Oyelaran left . | Nobody knew ."),
        (
            "Velt Corp. Chairman Ito quit Velt Corp. He left",
            "Velt Corp. Chairman Ito quit Velt Corp. | He left",
        ),
        ("We chose plan B. It failed", "We chose plan B . | It failed"),
        ("No. 4 said no. Ito agreed", "No. 4 said no . | Ito agreed"),
        ("Aurora, Ill. made him ill. Ito left", "Aurora , Ill. made him ill . | Ito left"),
        ('"Why?" she asked. "Go!" Ito went.', '" Why ? " she asked . | " Go ! " | Ito went .'),
        ("(It rained.) Ito left?! Yes", "( It rained . ) | Ito left ? ! | Yes"),
        ("we met dr. ito. he waved! why", "we met dr. ito . | he waved ! | why"),
        ("It ended.Then St.Ives won", "It ended . | Then St. Ives won"),
        ("Wait... what... The end", "Wait ... what ... | The end"),
        (
            "Thanks. my name is Jo.\nyours incl. tax? no",
            "Thanks . | my name is Jo . | yours incl . | tax ? | no",
        ),
        ("It is misc. junk", "It is misc . junk"),
        ("So Yahoo! said", "So Yahoo ! said"),
        ("1. Buy milk", "1 . Buy milk"),
    ],
)
def test_english_sentences(text, expected):
    assert cut(text) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "Am 3. Mai kam z. B. der 1. FC Ahl.", "Am 3. Mai kam z. B. der 1. FC Ahl ."),
        ("de", "Ahl GmbH & Co. KG, Lindenstr. 4", "Ahl GmbH & Co. KG , Lindenstr. 4"),
        ("de", "Sie wurde 25. Dann kam 1999. Ahl ging", "Sie wurde 25 . | Dann kam 1999 . | Ahl ging"),
        ("de-AT", "„Ein- und Ausfuhr.“ »Ja.« Gut", "„ Ein- und Ausfuhr . “ | » Ja . « | Gut"),
        ("fr", "« Vive l’Italie ! » Elle rit", "« Vive l’ Italie ! » | Elle rit"),
        ("hi", "राम घर गया। सीता आई।", "राम घर गया । | सीता आई ।"),
        ("ar", "أين ليلى؟ هي هنا.", "أين ليلى ؟ | هي هنا ."),
        ("zh", "他问：“好吗？”“好！”走了。", "他 问 ： “ 好 吗 ？ ” | “ 好 ！ ” | 走 了 。"),
        ("zh", '他说"好。"她笑了。"走"', '他 说 " 好 。 " | 她 笑 了 。 | " 走 "'),
        ("zh", "涨３.５%,U.S. Co好!真的", "涨 ３ . ５ % , U . S . C o 好 ! | 真 的"),
        ("zh", "42。好", "4 2 。 | 好"),
        ("ja", "「はい。」か\u3099", "「 は い 。 」 | か\u3099"),
    ],
)
def test_other_languages(language, text, expected):
    assert cut(text, language) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_headings_items_and_blank_lines_end_sentences(newline):
    lines = [
        "Velt buys Ahl",
        "Shares in both firms rose on Monday.",
        "- Oslo",
        "- Bergen",
        "and",
        "",
        "so on",
    ]
    expected = "Velt buys Ahl | Shares in both firms rose on Monday . | - Oslo | - Bergen | and | so on"
    assert cut(newline.join(lines)) == expected


@pytest.mark.parametrize("width", [40, 60, 72, 100])
def test_wrapping_prose_changes_nothing(width):
    prose = (
        "The harbour board of Port Anselm met Ingrid Vasquez Moreau on Tuesday, and agreed to sell 40 cranes "
        "to Northwind Freight Holdings before March. Mr. Tanaka Reyes, who chairs the board, voted against."
    )
    assert cut(textwrap.fill(prose, width)) == cut(prose)


def test_wrapping_chinese_changes_nothing():
    prose = "林小雨昨天在南湖市参加了青禾科技公司举办的年度会议并且介绍了新的研究计划。" * 3
    assert cut(textwrap.fill(prose, 30), "zh") == cut(prose, "zh")


@pytest.mark.parametrize("piece", ["word ", "中", "a+", "😀", "a", "a.", "a://.", ". ", '"', "a\n"])
def test_endless_lines_are_cut_and_lose_nothing(piece):
    tokens = segment([Document(piece * 200_000)], "en")
    assert np.diff(tokens.sentence_starts).max() <= MAX_SENTENCE_TOKENS
    assert (tokens.ends - tokens.starts).sum() == len(piece.strip()) * 200_000


def test_a_long_sentence_is_cut_after_a_late_comma():
    tokens = segment([Document("word " * 900 + ", " + "word " * 900)], "en")
    assert tokens.sentence_starts.tolist() == [0, 901, 1801]
