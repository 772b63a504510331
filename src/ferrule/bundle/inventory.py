"""Lists every array in a bundle, and why it is there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ferrule.bundle import tensors
from ferrule.bundle.manifest import CONSTANTS, MANIFEST, STATE, WEIGHTS, Manifest

#: Matches a non-splat constant that is written inline in the text.
_INLINE = re.compile(r"(%\S+) = stablehlo\.constant dense<[\[\"].*> : tensor<((?:\d+x)+)(.+)>")
_ORIGINS = {
    "seed": "drawn from a seed",
    "examples": "given by examples=",
    None: "from export's own arguments, examples= or a seed",
}


class Item(NamedTuple):
    file: str
    name: str
    type: str
    reason: str


def inventory(manifest: Manifest) -> Iterator[Item]:
    contents = manifest.contents
    for name, spec in manifest.weights.items():
        source = contents.tied.get(name)
        yield Item(WEIGHTS, name, str(spec), f"tied to {source}" if source else "a weight")
    for name, spec in manifest.state.items():
        is_stored = name not in contents.zeros
        file, reason = (STATE, "") if is_stored else (MANIFEST, ", all zeros")
        yield Item(file, name, str(spec), f"the first state{reason}")
    yield from _constants(manifest)
    for name in contents.entries:
        yield from _vectors(manifest, name)


def _constants(manifest: Manifest) -> Iterator[Item]:
    files = {name: entry.stablehlo for name, entry in manifest.contents.entries.items()}
    texts = {name: manifest.path(x).read_text("utf-8", "replace") for name, x in files.items()}
    specs = tensors.specs(manifest.path(CONSTANTS)) if CONSTANTS in manifest else {}
    for digest, spec in specs.items():
        users = ", ".join(name for name, text in texts.items() if digest in text)
        reason = f"captured by {users}" if users else "a constant as a target's module needs it"
        yield Item(CONSTANTS, digest, str(spec), reason)
    for name, text in texts.items():
        for value, shape, element in _INLINE.findall(text):
            kind = f"{element}[{shape[:-1].replace('x', ',')}]"
            yield Item(files[name], value, kind, f"captured by {name}, and also in its modules")


def _vectors(manifest: Manifest, name: str) -> Iterator[Item]:
    entry, signature = manifest.contents.entries[name], manifest.signature(name)
    outputs = [f"state.{leaf}" for leaf in manifest.state.names] + signature.result.names
    reasons = {
        f"input.{n}": f"a test input `{label}`, {_ORIGINS[entry.vectors_from]}"
        for n, (label, _) in enumerate(signature.arguments)
    }
    for n, label in enumerate(outputs):
        reasons[f"output.{n}"] = f"the expected `{label}` for those inputs"
        reasons[f"places.{n}"] = f"where `{label}` changes"
        reasons[f"bound.{n}"] = f"the rounding error that `{label}` may have"
    for file in entry.vectors:
        for key, spec in sorted(tensors.specs(manifest.path(file)).items()):
            yield Item(file, key, str(spec), reasons.get(key, "not used"))
