import json

import pytest

from nerloom import InputError


@pytest.mark.parametrize(
    ("pattern", "texts", "expected"),
    [
        (
            r"AB-\d{6}",
            ["Zoë😀\ud800 AB-123456-x, CAB-123456, AB-1234567", "#AB-654321"],
            ["AB-123456", "AB-654321"],
        ),
        (r"\d+m", ["the 3x400m relay, 5min"], ["400m"]),
        ("Ltd|Ltda", ["Ltda, Ltd"], ["Ltda", "Ltd"]),
        (r"\d\d", ["123 45"], ["45"]),
        (r"a\s+b", ["a", "b a\nb"], ["a\nb"]),
        (r"(?s)<.*>", ["<a", "b>"], []),
        (r"^\w+|\w+$", ["é one two", "three four five"], ["two", "three", "five"]),
        (r"(?i)order(?P<entity> \d+)", ["ORDER 17, room 18"], ["17"]),
        (r"\b", ["a b"], []),
        (r"(a+)+$", ["a" * 50_000 + "!"], []),
        (r"订单\d+", ["我的订单12号"], ["订单12"]),
    ],
)
def test_regular_expressions(found, pattern, texts, expected):
    assert found("p.yaml", f"X: ['{pattern}']", *texts) == [f"{text}/X" for text in expected]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "email",
            "<Jo.O'Hara+x@mail.example.org>. 请写jö@example.de吧, not a@b or @jo",
            ["Jo.O'Hara+x@mail.example.org", "jö@example.de"],
        ),
        (
            "url",
            "(see https://example.org/a_(b)?c=1), WWW.example.org. http:// no",
            ["https://example.org/a_(b)?c=1", "WWW.example.org"],
        ),
        (
            "phone",
            "+44 20 7946 0958 or (202) 555-0143, on 1996-08-22 for $2025550143",
            ["+44 20 7946 0958", "(202) 555-0143"],
        ),
        ("phone", "won 6-3 1-6 6-3 4-6 6-4, at 639.55 639.38; call 1.202.555.0143", ["1.202.555.0143"]),
        ("phone:de", "Tel. 030/23125 000, not (202) 555-0143", ["030/23125 000"]),
        (
            "iban",
            "DE89 3704 0044 0532 0130 00 or gb82west12345698765432 but DE88370400440532013000",
            ["DE89 3704 0044 0532 0130 00", "gb82west12345698765432"],
        ),
        (
            "card",
            "12 4111\xa01111\xa01111\xa01111 12/27, 3782-822463-10005, 4111111111111112",
            ["4111\xa01111\xa01111\xa01111", "3782-822463-10005"],
        ),
    ],
)
def test_built_in_recognisers(found, name, text, expected):
    assert found("p.yaml", f"X: [builtin:{name}]", text) == [f"{each}/X" for each in expected]


@pytest.mark.parametrize(
    "content",
    [
        "NO: 007\nMAIL: builtin:email",
        "\ufeff# ours\r\nNO:\r\n  - '007'\r\nEMPTY:\r\nMAIL:\r\n  - builtin: email\r\n",
        '{"NO": ["007"], "MAIL": "Builtin:Email"}',
        "NO: |\n  007\nMAIL: [builtin:email]\nNO: ['007']",
    ],
)
def test_patterns_as_people_write_them(found, content):
    assert found("p.yaml", content, "007 a@example.org") == ["007/NO", "a@example.org/MAIL"]


@pytest.mark.parametrize("as_array", [False, True])
def test_the_phrases_of_spacy(found, as_array):
    records = [
        {"label": "ORG", "pattern": "Velt Bank", "id": "velt"},
        {"label": "GPE", "pattern": [{"LOWER": "san"}, {"lower": "remo"}], "id": 7},
        {"label": "ORG", "pattern": [{"ORTH": "A"}, {"TEXT": "-"}, {"TEXT": "Team"}]},
    ]
    content = json.dumps(records, indent=1) if as_array else "\n".join(map(json.dumps, records))
    text = "Velt Bank, velt bank, SAN Remo, the A-Team"
    assert found("p.json", content, text) == ["Velt Bank/ORG/velt", "SAN Remo/GPE/7", "A-Team/ORG"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A: x\nB: ['(?<=a)b']", r":2: .*look-around"),
        ('A: ["AB-\\d"]', ":1: this is not valid YAML.*single quotes"),
        ('A: "\\bx"', "backspace"),
        ("A: [0-9]", "brackets belong"),
        ("A: ‘x’", "typographic"),
        ("A: 'x*'", "empty text"),
        ("A: [builtin:emial]", 'Did you mean "email"'),
        ("A: [builtin:phone:UK]", "UK is no country code"),
        ("A:\n  - [x]", ":2: a pattern of A"),
        ("- x", "expected a label"),
        ("# nothing", "no patterns"),
        (
            '{"label": "A", "pattern": "x"}\n{"label": "A", "pattern": [{"IS_DIGIT": true}]}',
            ":2: .*not supported",
        ),
        ('{"label": "A", "pattern": [{"LOWER": "a"}, {"ORTH": "B"}]}', "cannot mix"),
        ('{"label": "A", "pattern": "x"}\n{"label": "A"', ":2: this is not valid JSON"),
        ('{"label": "A", "text": "x"}', "expected a label and a pattern"),
    ],
)
def test_bad_patterns_are_refused_with_their_line(found, content, message):
    with pytest.raises(InputError, match=message):
        found("p.yaml", content)
