"""JSON that every parser, terminal and line reader takes as it is meant."""

import json
import re

# JSON allows these unescaped, but terminals obey some, line readers break at some, and UTF-8 lacks the rest.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_ENCODERS = {
    only: json.JSONEncoder(ensure_ascii=only, allow_nan=False, default=str) for only in (False, True)
}


def json_text(value: object, *, only_ascii: bool = False) -> str:
    """A table's dates and decimals become text, and NaN, which JSON lacks, becomes null."""
    try:
        return escaped(_ENCODERS[only_ascii].encode(value))
    except ValueError:
        finite = json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
        return json_text(finite, only_ascii=only_ascii)


def escaped(line: str) -> str:
    if line.isascii() and "\x7f" not in line:
        return line
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
