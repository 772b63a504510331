"""The `stablehlo_snapshot` fixture. Installing Ferrule registers it with pytest."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from ferrule.bundle import tensors
from ferrule.compiler.lowering import as_program
from ferrule.errors import ParseError
from ferrule.review import diff
from ferrule.review.snapshot_files import Claims, file_name
from ferrule.review.sources import Document, constants_file, of_program

_FLAG, _FOLDER = "--update-stablehlo", "stablehlo_snapshots"
#: A snapshot stores its large constants up to this total size, and otherwise only their hashes.
_MOST_STORED_BYTES = 2**20


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(_FLAG, action="store_true", help="rewrite the StableHLO snapshots")
    parser.addini(_FOLDER, "the folder of StableHLO snapshots, from the root folder")


def _store(path: Path, new: Document) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(str(new.content).encode())
    if 0 < sum(each.nbytes for each in new.arrays.values()) <= _MOST_STORED_BYTES:
        tensors.write(constants_file(path), new.arrays)
    else:
        constants_file(path).unlink(missing_ok=True)


def _problem(path: Path, new: Document) -> str:
    if not path.exists():
        return f"{path} does not exist."
    try:
        return "" if path.read_bytes() == str(new.content).encode() else str(diff(path, new) or "")
    except ParseError as error:
        return error.message


class _Snapshot:
    def __init__(self, request: pytest.FixtureRequest, claims: Claims) -> None:
        self._config, self._test, self._claims = request.config, request.node, claims
        self._calls = 0

    def __call__(self, f: Callable[..., Any], /, *args: Any, name: str | None = None) -> None:
        __tracebackhide__ = True
        new, (wanted, plain) = of_program("after", as_program(f, args, {})), self._paths(name)
        if (path := self._claims.take(wanted, str(new.content))) is None:
            pytest.fail(f"two different functions share the snapshot {wanted}", pytrace=False)
        if self._config.getoption(_FLAG):
            _store(path, new)
        # The snapshot may date from before another test module got the same file name.
        elif problem := _problem(next(filter(Path.exists, (path, plain)), path), new):
            pytest.fail(f"{problem}\n\nIf that is as intended, run pytest {_FLAG}.", pytrace=False)

    def _paths(self, name: str | None) -> list[Path]:
        """Returns the snapshot's path, and its path if the module's name were unique."""
        module, root = self._test.path, self._config.rootpath
        setting = self._config.getini(_FOLDER)
        folder = root / setting if setting else module.parent / "snapshots"
        if name is not None:
            return [folder / f"{file_name(name)}.mlir"] * 2
        self._calls += 1
        test = ".".join([*self._test.nodeid.partition("[")[0].split("::")[1:-1], self._test.name])
        number = f".{self._calls}" if self._calls > 1 else ""
        own = plain = folder / module.stem
        if setting and module.is_relative_to(root):
            qualified = folder / module.relative_to(root).with_suffix("")
            if qualified.is_dir() or self._claims.has_namesake(module):
                own = qualified
        return [each / f"{file_name(test)}{number}.mlir" for each in (own, plain)]


@pytest.fixture(scope="session")
def _stablehlo_claims(pytestconfig: pytest.Config, tmp_path_factory: Any) -> Claims:
    temporary = tmp_path_factory.getbasetemp()
    # Each worker of xdist has a temporary folder of its own, inside that of the run.
    shared = temporary.parent if hasattr(pytestconfig, "workerinput") else temporary
    skipped = pytestconfig.getini("norecursedirs")
    return Claims(shared / "stablehlo_claims", pytestconfig.rootpath, skipped)


@pytest.fixture
def stablehlo_snapshot(
    request: pytest.FixtureRequest, _stablehlo_claims: Claims
) -> Callable[..., None]:
    """Gives a function `(f, *args, name=None)` that compares `f`'s StableHLO with its snapshot."""
    return _Snapshot(request, _stablehlo_claims)
