"""Compiling functions with Numba, and keeping the results between processes.

Numba's own cache looks at one source file, so it misses an edit to a function or constant in another.
It also fails where no folder is writable. The cache here mends both.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, overload

from numba import config, njit
from numba.core import caching

from nerloom.base.sources import reach_of


@overload
def kernel[Function: Callable[..., Any]](function: Function) -> Function: ...
@overload
def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, **options: Any) -> Any:
    """Like `njit`, for a function that releases the GIL and is compiled only when its source has changed."""
    if function is None:
        return partial(kernel, **options)
    compiled: Any = njit(nogil=True, **options)(function)
    compiled._cache = _KernelCache(function)
    return compiled


class _KernelCache(caching.NullCache):
    """Loads from any of Numba's folders, and saves to the first that is writable, if any is."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._stamp = reach_of(function.__module__).digests

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        for cache in self._caches:
            with suppress(OSError):
                if compiled := cache.load_overload(sig, target_context):
                    return compiled
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        for cache in self._caches:
            with suppress(OSError):
                cache.save_overload(sig, cres)
                return

    @cached_property
    def _caches(self) -> list[caching.FunctionCache]:
        chosen = [caching.UserProvidedCacheLocator] if getattr(config, "CACHE_DIR", None) else []
        return list(map(self._cache_at, [*chosen, caching.InTreeCacheLocator, caching.UserWideCacheLocator]))

    def _cache_at(self, place: Any) -> caching.FunctionCache:
        stamp = self._stamp

        class Locator(place):
            @classmethod
            def from_function(cls, function: Any, file: str) -> Any:
                return cls(function, file)  # Numba's would pass over a folder that can only be read.

            def get_source_stamp(self) -> Any:
                return stamp

        class Files(caching.CompileResultCacheImpl):
            _locator_classes = [Locator]  # noqa: RUF012

        class Cache(caching.FunctionCache):
            _impl_class = Files

        return Cache(self._function)
