"""The source files and libraries that a module can reach. Caches of its work are keyed on them."""

import hashlib
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import grimp


class Reach(NamedTuple):
    digests: dict[str, str]
    """Of each module, and of each data file beside it that it names, such as a template."""
    libraries: list[str]


@cache
def reach_of(module: str, without: frozenset[str] = frozenset()) -> Reach:
    """All that `module` imports, at any depth. Those in `without` count only if it imports them itself."""
    packages = frozenset({"nerloom", _package_of(module)})
    graph = _import_graph(packages)
    found, pending = {module}, graph.find_modules_directly_imported_by(module)
    while pending:
        found |= pending
        pending = {each for name in pending for each in graph.find_modules_directly_imported_by(name)}
        pending -= found | without
    ours = sorted(name for name in found if _package_of(name) in packages)
    digests = {file: digest for name in ours for file, digest in _digests(name).items()}
    return Reach(digests, sorted(found - {*ours, *sys.stdlib_module_names}))


@cache
def _import_graph(packages: frozenset[str]) -> grimp.ImportGraph:
    return grimp.build_graph(
        *sorted(packages), include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )


def _package_of(module: str) -> str:
    return module.partition(".")[0]


@cache
def _digests(module: str) -> dict[str, str]:
    """Read once, so that an edit to a file cannot pass for the code that this process has loaded."""
    package, *inner = module.split(".")
    spec = find_spec(package)
    assert spec and spec.submodule_search_locations
    stem = Path(next(iter(spec.submodule_search_locations)), *inner)
    path = stem / "__init__.py" if (stem / "__init__.py").is_file() else stem.with_suffix(".py")
    source = path.read_bytes()
    data = [file for file in path.parent.glob("*.*") if file.suffix != ".py" and file.name.encode() in source]
    contents = {module: source} | {f"{module}:{file.name}": file.read_bytes() for file in sorted(data)}
    return {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
