"""Writes C names, strings, comments and sizes, escaping users' text so it cannot become code."""

import re
from collections.abc import Iterable, Mapping

from ferrule.dims import Size
from ferrule_lowering.stablehlo.write.sizes import compute

#: The longest string literal that ISO C guarantees.
_LONGEST_STRING = 4095
#: Keywords of C and C++, and what their headers and compilers define in lower case.
_RESERVED = frozenset(
    """alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class
    co_await co_return co_yield compl complex concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum errno explicit
    export extern false float for friend goto if imaginary inline int linux long mutable namespace
    new noexcept noreturn not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast
    stderr stdin stdout struct switch template this thread_local throw true try typedef typeid
    typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor
    xor_eq""".split()  # noqa: SIM905
)


class Names:
    """Generates unique C identifiers."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def new(self, text: str, prefix: str = "") -> str:
        stem = name = identifier(prefix + (text if re.search("[A-Za-z0-9]", text) else "x"))
        number = 1
        while name in self._taken:
            name = f"{stem.rstrip('_')}_{(number := number + 1)}"
        self._taken.add(name)
        return name


def identifier(text: str) -> str:
    """Returns a C identifier, with `_` added if it could be a keyword, macro or `_t` type."""
    name = re.sub("[^A-Za-z0-9]+", "_", text).strip("_")
    name = name if name[:1].isalpha() else f"x{name}"
    return f"{name}_" if name in _RESERVED or name.isupper() or name.endswith("_t") else name


def string(text: str) -> str:
    """Returns `text` as a C string. Question marks are escaped, as they could form trigraphs."""
    data = text.encode(errors="backslashreplace")
    if len(data) > _LONGEST_STRING:
        return "(const char[]){" + "".join(f"'\\{byte:o}', " for byte in data) + "0}"
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\?' else f"\\{b:03o}" for b in data)
    return f'"{"".join(plain)}"'


def commented(text: str) -> str:
    """Escapes `text` as one line that can neither end a C comment nor continue the line."""
    plain = text.encode("unicode_escape").decode()
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", plain)


def comment(text: str) -> str:
    return f"/* {commented(text)} */"


def size_text(size: Size, names: Mapping[str, str], is_real: bool = False) -> str:
    """Returns a C expression for `size`, in int64_t or, against overflow, double if `is_real`."""

    def apply(function: str, left: str, right: str) -> str:
        if function == "add":
            return f"{left} + {right}".replace("+ -", "- ")
        if function == "multiply":
            return f"{right} * {left}" if re.fullmatch(r"-?\d+", right) else f"{left} * {right}"
        return f"ferrule_{function}{'_real' * is_real}({left}, {right})"

    return compute(size, dict(names), str, apply)


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" if line else line for line in lines]
