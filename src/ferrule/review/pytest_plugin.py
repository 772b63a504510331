"""The `stablehlo_snapshot` fixture. Installing Ferrule registers it with pytest."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from ferrule.compiler.lowering import lower
from ferrule.errors import ParseError
from ferrule.review import diff

_FLAG, _FOLDER = "--update-stablehlo", "stablehlo_snapshots"
_SEEN = pytest.StashKey[dict[Path, str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(_FLAG, action="store_true", help="rewrite the StableHLO snapshots")
    parser.addini(_FOLDER, "the folder of StableHLO snapshots, from the root folder")


def _file_name(name: str) -> str:
    """Any name gives a portable one, and two names never give the same."""
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("._")[:100]
    return plain if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _problem(path: Path, text: str) -> str:
    if not path.exists():
        return f"{path} does not exist."
    try:
        return "" if path.read_bytes() == text.encode() else str(diff(path, text) or "")
    except ParseError as error:
        return error.message


class _Snapshot:
    def __init__(self, request: pytest.FixtureRequest) -> None:
        self._config, self._test, self._calls = request.config, request.node, 0

    def __call__(self, f: Callable[..., Any], /, *args: Any, name: str | None = None) -> None:
        __tracebackhide__ = True
        text, path = lower(f, *args), self._path(name)
        if self._config.stash.setdefault(_SEEN, {}).setdefault(path, text) != text:
            pytest.fail(f"two different functions share the snapshot {path}", pytrace=False)
        if self._config.getoption(_FLAG):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        elif problem := _problem(path, text):
            pytest.fail(f"{problem}\n\nIf that is as intended, run pytest {_FLAG}.", pytrace=False)

    def _path(self, name: str | None) -> Path:
        module = self._test.path
        setting = self._config.getini(_FOLDER)
        folder = self._config.rootpath / setting if setting else module.parent / "snapshots"
        if name is not None:
            return folder / f"{_file_name(name)}.mlir"
        self._calls += 1
        test = ".".join([*self._test.nodeid.partition("[")[0].split("::")[1:-1], self._test.name])
        number = f".{self._calls}" if self._calls > 1 else ""
        return folder / module.stem / f"{_file_name(test)}{number}.mlir"


@pytest.fixture
def stablehlo_snapshot(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Call it with a function and its arguments, to compare its StableHLO with the stored one."""
    return _Snapshot(request)
