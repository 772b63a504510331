"""Maps a portable text to Python source lines. It is a separate file, as the text has no paths."""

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
    #: The lines of the StableHLO text that came from this source line.
    text_lines: list[int]


def file_of(entry: EntryPoint) -> str:
    return entry.stablehlo.removesuffix(".mlir") + SUFFIX


def encode(places: Mapping[int, Location]) -> bytes:
    """Encodes `places` as JSON. Paths are relative to the current folder, or only file names."""
    numbers = defaultdict(list)
    for number, place in places.items():
        numbers[place].append(number)
    listed = [_Place(x.short_path, x.line, x.scope, x.code, own) for x, own in numbers.items()]
    return msgspec.json.encode(listed)


def of_entry(manifest: Manifest, entry: EntryPoint) -> dict[int, Location]:
    """Returns the source location of each text line, or {} if exported without `source`."""
    if (file := file_of(entry)) not in manifest:
        return {}
    try:
        text = manifest.path(file).read_text("utf-8-sig")
        listed = msgspec.json.decode(text, type=list[_Place])
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise BundleError(f"cannot read {manifest.path(file)}: {error}") from None
    # The text must not be empty, or the location would quote a local file of the same path.
    return {
        number: Location(x.path, x.line, x.function, text=x.code or "...")
        for x in listed
        for number in x.text_lines
    }
