"""The lines of Python behind a portable text. They are kept beside it, as it has no paths."""

from collections import defaultdict
from collections.abc import Mapping

import msgspec

from ferrule.bundle.manifest import Manifest
from ferrule.bundle.schema import EntryPoint
from ferrule.errors import BundleError
from ferrule.source import Location

SUFFIX = ".source.json"


class _Place(msgspec.Struct):
    path: str
    line: int
    function: str
    code: str
    #: The numbers of the lines of the text that it gave.
    text_lines: list[int]


def file_of(entry: EntryPoint) -> str:
    return entry.stablehlo.removesuffix(".mlir") + SUFFIX


def encode(places: Mapping[int, Location]) -> bytes:
    """A file's path is given from the current folder, or else is only its name."""
    numbers = defaultdict(list)
    for number, place in places.items():
        numbers[place].append(number)
    listed = [_Place(x.short_path, x.line, x.scope, x.code, own) for x, own in numbers.items()]
    return msgspec.json.encode(listed)


def of_entry(manifest: Manifest, entry: EntryPoint) -> dict[int, Location]:
    """It is empty unless the bundle was exported with its source."""
    if (file := file_of(entry)) not in manifest:
        return {}
    try:
        text = manifest.path(file).read_text("utf-8-sig")
        listed = msgspec.json.decode(text, type=list[_Place])
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise BundleError(f"cannot read {manifest.path(file)}: {error}") from None
    # With no text, the location would quote whatever file has that path here.
    return {
        number: Location(x.path, x.line, x.function, text=x.code or "...")
        for x in listed
        for number in x.text_lines
    }
