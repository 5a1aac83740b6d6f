"""JSON that every parser, terminal and line reader takes as it is meant."""

import json
import re

# JSON allows these unescaped, but terminals obey some, line readers break at some, and UTF-8 lacks the rest.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_STRICT = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


def json_text(value: object) -> str:
    """A table's dates and decimals become text, and NaN, which JSON lacks, becomes null."""
    try:
        return escaped(_STRICT.encode(value))
    except ValueError:
        return json_text(json.loads(json.dumps(value, default=str), parse_constant=lambda _: None))


def escaped(line: str) -> str:
    if line.isascii() and "\x7f" not in line:
        return line
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)
