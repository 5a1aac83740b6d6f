"""What may be told of an error where corpus text must not go: a shared server, or a log."""

import re
import traceback

from nerloom.base.errors import InputError

_QUOTATION = re.compile(r'(?<![^\s(\[])(?:"[^"]*"|“[^”]*”)(?![^\s.,:;?)\]])')
"""As `quoted` writes one: it never holds its own closing mark."""
_FIRST_TO_LAST_MARK = re.compile('["“”].*["“”]', re.DOTALL)


def public_account(error: BaseException) -> str:
    """Our own messages quote all the text that they show. Of any other, only its kind and place are safe."""
    if isinstance(error, InputError):
        return _without_quotations(str(error))
    if isinstance(error, OSError):
        return str(error)
    return f"{type(error).__name__}, at\n{''.join(traceback.format_tb(error.__traceback__)).rstrip()}"


def _without_quotations(message: str) -> str:
    """With a stray mark, nobody can tell what is quoted, so all that may be is left out."""
    has_stray = re.search('["“”]', _QUOTATION.sub("", message))
    return (_FIRST_TO_LAST_MARK if has_stray else _QUOTATION).sub('"…"', message)
