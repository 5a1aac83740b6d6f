"""The source files and libraries that a module can reach, found by reading its imports."""

import ast
import platform
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from storage.files import file_digest

_OURS = ("nerloom", "tasks")
_MACHINERY = ("storage", "tasks.run")
"""These decide when a step runs, but not what it builds."""
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "PyYAML"}


@cache
def fingerprint(module: str) -> dict[str, dict[str, str]]:
    """The digest of each of our modules in the import closure, and the version of each library."""
    ours = {*_OURS, _top(module)}
    sources: dict[str, str] = {}
    # Python's own Unicode tables and regular expressions shape tokens.
    libraries = {"Python": ".".join(platform.python_version_tuple()[:2])}
    pending = [module]
    while pending:
        name = pending.pop()
        if name in sources or name in _MACHINERY or _top(name) in (*_MACHINERY, *sys.stdlib_module_names):
            continue
        if _top(name) not in ours:
            libraries[_top(name)] = _version(_top(name))
        elif path := _locate(name):
            sources |= _digests(name, path)
            pending += _imports(name, path, frozenset(ours))
    return {"source": dict(sorted(sources.items())), "library": dict(sorted(libraries.items()))}


def _top(module: str) -> str:
    return module.partition(".")[0]


@cache
def _version(package: str) -> str:
    try:
        return metadata.version(_DISTRIBUTIONS.get(package, package))
    except metadata.PackageNotFoundError:
        return "none"


def _locate(module: str) -> Path | None:
    """The module's file, found without importing it."""
    if file := getattr(sys.modules.get(module), "__file__", None):
        return Path(file)
    top, *rest = module.split(".")
    spec = find_spec(top)
    for root in (spec and spec.submodule_search_locations) or ():
        for path in (Path(root, *rest, "__init__.py"), Path(root, *rest).with_suffix(".py")):
            if path.is_file():
                return path
    return None


@cache
def _digests(module: str, path: Path) -> dict[str, str]:
    """Of the module, and of the data files beside it that it names, such as a template."""
    source = path.read_text(encoding="utf-8")
    data = [file for file in path.parent.glob("*.*") if file.suffix != ".py" and file.name in source]
    return {module: file_digest(path)} | {f"{module}:{file.name}": file_digest(file) for file in data}


@cache
def _imports(module: str, path: Path, ours: frozenset[str]) -> list[str]:
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    names = []
    for node in _statements(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else ""
            origin = ".".join(filter(None, (base, node.module)))
            for name in (f"{origin}.{alias.name}" for alias in node.names):
                if name == "importlib.import_module":
                    # What it loads by name may be any module of its package.
                    names += _modules_under(package, path.parent)
                names.append(name if _top(name) in ours and _locate(name) else origin)
    return names


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth, leaving out those that only a type checker runs."""
    for child in ast.iter_child_nodes(node):
        for_types = isinstance(child, ast.If) and getattr(child.test, "id", "") == "TYPE_CHECKING"
        if not for_types and not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)


def _modules_under(package: str, folder: Path) -> list[str]:
    paths = (path.relative_to(folder).with_suffix("") for path in folder.rglob("*.py"))
    return [".".join((package, *path.parts)).removesuffix(".__init__") for path in paths]
