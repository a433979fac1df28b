"""Runs a user's Python file, and reports what goes wrong in it at the user's own line."""

import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from hashlib import sha256
from importlib import invalidate_caches
from pathlib import Path
from types import ModuleType

from limbsmith.generator.errors import InputError
from ..dsl import KernelError

MAX_LENGTH = 1_000_000  # characters


def _is_in(folder: Path, name: str) -> bool:
    """Whether the folder's own file or package gave this module."""
    top = sys.modules.get(name.partition(".")[0])
    places = getattr(top, "__path__", None) or [getattr(top, "__file__", None) or "/"]
    return any(Path(place).parent == folder for place in places)


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """The folder is searched last, so that none of its files hides a module that limbsmith needs.

    Its modules are forgotten afterwards, as the next folder may have others of the same names.
    """
    added, before = str(folder) not in sys.path, set(sys.modules)
    path, no_bytecode = sys.path[:], sys.dont_write_bytecode
    sys.path.append(str(folder))
    sys.dont_write_bytecode = True
    invalidate_caches()
    try:
        yield
    finally:
        for name in [x for x in sys.modules.keys() - before if added and _is_in(folder, x)]:
            del sys.modules[name]
        sys.path[:], sys.dont_write_bytecode = path, no_bytecode


def _report(error: BaseException, path: Path) -> str:
    """It names the last line that ran in the file or in one of its neighbours."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(x.filename, x.lineno, x.line) for x in frames]
    words = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError):
        places.append((error.filename or "", error.lineno, error.text))
        words = f"{type(error).__name__}: {error.msg}"
    elif isinstance(error, SystemExit):
        words = 'it exits. Put what is for a script under `if __name__ == "__main__":`'
    elif isinstance(error, InputError):
        words = str(error)
    own = [x for x in places if Path(x[0]).parent == path.parent]
    if not own:
        return f"{path}: {words}"
    file, number, text = own[-1]
    return f"{file}:{number}: {words}\n    {(text or '').strip()[:200]}".rstrip()


def remember(path: Path, text: str) -> None:
    """Comments, errors and the prover then read this text, whatever the file has become."""
    lines = [f"{line}\n" for line in text.split("\n")]
    linecache.cache[str(path)] = len(text), None, lines, str(path)


@contextmanager
def running(path: Path, text: str) -> Iterator[ModuleType]:
    """Gives the file's module. What the block raises is also taken to be the file's fault.

    `path` is absolute. The module's name is not the file's, which may be that of any other module.
    """
    module = ModuleType(f"kernels_{sha256(bytes(path)).hexdigest()[:16]}")
    module.__file__ = file = str(path)
    sys.modules[module.__name__] = module
    linecache.checkcache()  # a neighbour may have changed since this process last read it
    remember(path, text)
    try:
        with _importing_from(path.parent), redirect_stdout(sys.stderr):
            exec(compile(text, file, "exec", dont_inherit=True), vars(module))
            yield module
    except KernelError:  # it names the user's line itself
        raise
    except (Exception, SystemExit) as error:
        raise InputError(_report(error, path)) from error
