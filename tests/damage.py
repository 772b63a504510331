"""Feeds damaged input to a parser of ours. It must be taken, or refused with a FerruleError.

Usage: damage.py PARSER FIRST_SEED COUNT. The process caps its own memory and processor time.
"""

import json
import os
import random
import re
import resource
import shutil
import struct
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

import numpy as np

import ferrule as fr
from ferrule import shapes
from ferrule.bundle import manifest, tensors

# A bare exception from inside Ferrule must not pass for a refusal.
os.environ.setdefault("FERRULE_BARE_FAULTS", "1")

TESTS = Path(__file__).parent
BUNDLE = TESTS / "fixtures" / "format1.ferrule"
SNAPSHOTS = sorted((TESTS.parent / "lowering" / "snapshots").glob("*.mlir"))
NUMBERS = [0, 1, 2, 3, 7, -1, 2**31, 2**63 - 1, 2**64, 10**30]
VALUES = [None, True, 1.5, "", "x", "\0", "\ud800", "_lock", "f32[n]", "f64[99999]", [], {}, [[]]]
TYPES = ["f32[2*n + 1,8]", "bool[]", "i64[min(n, 3),(n + m)//2,n%4]", "bfloat16[max(m - 1, 0)]"]
WORDS = [*'()[]{}<>,:=%?*-"\\#@.\n\0é', "//", "**", "f32", "i1", "ui8", "true", "min", "1e9"]
MOST_BYTES, MOST_SECONDS_EACH = 2**30, 2


def cap_memory():
    """Files may still be mapped for reading, which takes no memory."""
    used = 1024 * int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(resource.RLIMIT_DATA, (used + MOST_BYTES, hard))


def cap(seconds):
    """Allows this much more than the process has used so far."""
    cap_memory()
    until = int(time.process_time() + seconds) + 1
    resource.setrlimit(resource.RLIMIT_CPU, (until, resource.RLIM_INFINITY))


def damaged_text(text, rng):
    """Mostly swaps a token for one of its kind, which gets past the syntax."""
    tokens = re.findall(r"%?[^\W\d][\w.]*|%\w+|\d+|\s+|.", text)
    kind = lambda token: (token[:1].isdigit(), token[:1].isalpha(), token[:1] == "%", "." in token)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.choice([n for n, token in enumerate(tokens) if token.strip()] or [0])
        if rng.random() < 0.2:
            tokens[at] = rng.choice(["", tokens[at] * 2, rng.choice(WORDS)])
        elif tokens[at].isdigit():
            old, new = tokens[at], str(rng.choice(NUMBERS))
            is_everywhere = rng.random() < 0.5  # so that the types still agree
            tokens = [
                new if n == at or (is_everywhere and token == old) else token
                for n, token in enumerate(tokens)
            ]
        else:
            tokens[at] = rng.choice([x for x in tokens if kind(x) == kind(tokens[at])])
    return "".join(tokens)


def damaged_bytes(data, rng):
    at = rng.randrange(len(data))
    return data[:at] + rng.choice([b"", rng.randbytes(1) + data[at + 1 :], data[at + 1 :]])


def damage_json(value, rng):
    places = [([value], 0)]
    for parent, key in places:
        if isinstance(child := parent[key], dict | list):
            places += [
                (child, n) for n in (child if isinstance(child, dict) else range(len(child)))
            ]
    (parent, key), (other, other_key) = rng.choice(places[1:]), rng.choice(places[1:])
    choice = rng.random()
    if choice < 0.2:
        del parent[key]
    elif choice < 0.3 and isinstance(parent, dict):
        parent[damaged_text(key, rng)] = parent.pop(key)
    elif choice < 0.6 and isinstance(parent[key], str) and parent[key]:
        parent[key] = damaged_text(parent[key], rng)
    else:
        parent[key] = json.loads(
            json.dumps(rng.choice([other[other_key], rng.choice(VALUES + NUMBERS)]))
        )


def a_manifest(rng, bundle):
    text = (BUNDLE / "manifest.json").read_bytes()
    if rng.random() < 0.1:
        text = damaged_bytes(text, rng)
    else:
        damage_json(fields := json.loads(text), rng)
        text = json.dumps({**fields, "checksum": manifest.own_checksum(fields)}).encode()
    (bundle / "manifest.json").write_bytes(text)
    model = fr.load(bundle, "cpu")
    (
        repr(model),
        repr(model.state),
        repr(model.predict(np.ones((2, 3), "f4"))),
        repr(model.square(3)),
    )
    try:
        model.square(100)
    except IndexError as error:
        assert isinstance(error, fr.FerruleError)


def weights(rng, bundle):
    data = (bundle / "weights.safetensors").read_bytes()
    if rng.random() < 0.3:
        data = damaged_bytes(data, rng)
    else:
        end = 8 + struct.unpack("<Q", data[:8])[0]
        header = json.loads(data[8:end])
        header["__metadata__"] = {"ferrule.type.layers.0.w": "f32[3,4]"}
        damage_json(header, rng)
        text = json.dumps(header).encode()
        data = struct.pack("<Q", len(text)) + text + data[end:]
    (path := bundle / "other.safetensors").write_bytes(data)
    tensors.read(path)
    fr.load(bundle, "cpu", path).predict(np.ones((2, 3), "f4"))


def types(rng, bundle):
    spec = shapes.parse_spec(damaged_text(rng.choice(TYPES), rng), {})
    assert shapes.parse_spec(str(spec), {}) == spec


def stablehlo(rng, bundle):
    path = rng.choice([path for path in SNAPSHOTS if path.stat().st_size < 6000])
    damaged = damaged_text(path.read_text(), rng)
    if rng.random() < 0.2:
        str(fr.diff(path, damaged.encode()))
    else:
        fr.from_stablehlo(damaged)


PARSERS = {"manifest": a_manifest, "weights": weights, "types": types, "stablehlo": stablehlo}


def main(parser, first, count):
    outcomes = Counter(taken=0, refused=0, failed=0)
    with tempfile.TemporaryDirectory() as folder:
        bundle = shutil.copytree(BUNDLE, Path(folder, "bundle"))
        fr.load(bundle, "cpu"), fr.from_stablehlo(SNAPSHOTS[0])  # imports, before the cap
        for seed in range(first, first + count):
            cap(MOST_SECONDS_EACH)
            print(f"\rseed {seed}", end=" ", file=sys.stderr)  # in case the process dies
            try:
                PARSERS[parser](random.Random(seed), bundle)
                outcomes["taken"] += 1
            except fr.FerruleError:
                outcomes["refused"] += 1
            except Exception:
                outcomes["failed"] += 1
                traceback.print_exc(limit=-2)
    print(json.dumps(outcomes))
    return outcomes["failed"]


if __name__ == "__main__":
    sys.exit(bool(main(sys.argv[1], *map(int, sys.argv[2:]))))
