"""What Prefect is told of an error. Its server may be someone else's, so it gets no corpus text."""

import errno
import re
import traceback

from nerloom.base.errors import InputError
from storage.steps import InputChanged


def is_transient(error: Exception) -> bool:
    """A bad file, a full disk or a bug would only fail again."""
    if isinstance(error, InputChanged | ConnectionError | TimeoutError):
        return True
    return isinstance(error, OSError) and error.errno == errno.ESTALE


def public_account(error: Exception) -> str:
    if isinstance(error, InputError):
        return re.sub(r'".*"', '"…"', str(error), flags=re.DOTALL)
    if isinstance(error, OSError):
        return str(error)
    return f"{type(error).__name__}, at\n{''.join(traceback.format_tb(error.__traceback__)).rstrip()}"
