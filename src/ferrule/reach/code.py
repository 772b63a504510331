"""Tells the user's code from installed libraries, and lists the names that code uses."""

import dis
import functools
import sys
import sysconfig
from pathlib import Path
from types import CodeType
from typing import NamedTuple

_OWN_PACKAGES = "ferrule", "ferrule_lowering"
_INSTALLED = frozenset(["site-packages", "dist-packages"])


class Names(NamedTuple):
    """The names that a function loads, including those in the functions defined inside it."""

    globals: frozenset[str]
    #: Strings count too, as `getattr` and `hasattr` take them.
    attributes: frozenset[str]
    imports: frozenset[str]


@functools.lru_cache(maxsize=4096)
def names_in(code: CodeType) -> Names:
    """Reads names from the bytecode. `co_names` would take `model.loss` for the global `loss`."""
    instructions = list(dis.get_instructions(code))

    def operands(*operations: str) -> frozenset[str]:
        return frozenset(each.argval for each in instructions if each.opname in operations)

    constants = [x for each in code.co_consts for x in (each if type(each) is tuple else [each])]
    own = Names(
        operands("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"),
        operands("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
        | {each for each in constants if type(each) is str and each.isidentifier()},
        operands("IMPORT_NAME"),
    )
    inner = [names_in(each) for each in constants if type(each) is CodeType]
    return Names(*(frozenset().union(*sets) for sets in zip(own, *inner, strict=True)))


def package_of(module: object) -> str:
    return module.partition(".")[0] if isinstance(module, str) else ""


def is_own(module: object) -> bool:
    return package_of(module) in _OWN_PACKAGES


def is_library(module: object) -> bool:
    """Whether the module of this name is Ferrule's, Python's or an installed library's."""
    if is_own(module) or module in sys.builtin_module_names:
        return True
    if module == "__main__" or not isinstance(module, str):
        return False
    found = getattr(sys.modules.get(package_of(module)), "__dict__", {})
    return _is_installed(found.get("__file__") or next(iter(found.get("__path__", ())), ""))


@functools.cache
def _is_installed(path: str) -> bool:
    is_standard = Path(path).is_relative_to(sysconfig.get_path("stdlib"))
    return is_standard or not _INSTALLED.isdisjoint(Path(path).parts)
