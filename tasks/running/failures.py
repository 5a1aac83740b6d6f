"""Which errors are worth another try."""

import errno

from storage.steps import InputChanged


def is_transient(error: Exception) -> bool:
    """A bad file, a full disk or a bug would only fail again."""
    if isinstance(error, InputChanged | ConnectionError | TimeoutError):
        return True
    return isinstance(error, OSError) and error.errno == errno.ESTALE
