"""Threads for kernels that release the GIL. Results never depend on how many there are."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice

from nerloom.base.errors import InputError


def thread_count() -> int:
    """`NERLOOM_THREADS`, or else the cores that this process may use, within any container's quota."""
    if threads := os.environ.get("NERLOOM_THREADS"):
        if not threads.strip().isdecimal():
            raise InputError(f'NERLOOM_THREADS is "{threads}". Set it to a whole number, or unset it.')
        return max(1, int(threads))
    from joblib import cpu_count  # Slow to import, and a single batch needs no threads.

    return cpu_count()


def thread_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in order and in threads, reading only a little ahead so that memory stays flat."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or (threads := thread_count()) == 1:
        yield from map(function, chain(first, items))
        return
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result]] = deque()
    try:
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
