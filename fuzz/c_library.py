"""Builds a bundle's C library, and calls it from Python as a loaded bundle is called."""

import ctypes
import subprocess

import numpy as np

import ferrule as fr
from ferrule import dims, layout
from ferrule.bundle.manifest import Manifest
from ferrule.bundle.tensors import raw_bytes
from ferrule.shapes import sized

_SHAPE, _INDEX, _CHECK = 1, 2, 3
_SPARE_BYTES = 2**28


class _Options(ctypes.Structure):
    _fields_ = (("weights", ctypes.c_char_p), ("defaults", ctypes.c_int64 * 6))


def _decoded(data, spec):
    stored = layout.stored_spec(spec)
    array = np.frombuffer(data, stored.dtype, stored.size).reshape(stored.shape).copy()
    return layout.from_stored(array, spec) if layout.is_recoded(spec.dtype) else array


def _bytes(spec):
    return (stored := layout.stored_spec(spec)).size * stored.dtype.itemsize


def _misaligned(data, dtype):
    """A copy that is aligned only as its elements need."""
    room = np.zeros(data.size + 128, np.uint8)
    own = room[-room.ctypes.data % 64 + min(dtype.itemsize, 8) :][: data.size]
    own[:] = data
    return own


class CLibrary:
    def __init__(self, bundle, folder, arch=None):
        fr.to_c(bundle, folder, name="own", arch=arch)
        sources = [*folder.glob("*.c"), *folder.glob("*.o")]
        command = ["cc", "-shared", "-fPIC", *sources, "-lm", "-o", folder / "own.so"]
        subprocess.run(command, check=True)
        self._code, self._manifest = ctypes.CDLL(folder / "own.so"), Manifest(bundle)
        self._code.own_message.restype, self._model = ctypes.c_char_p, ctypes.c_void_p()
        weights = next(map(bytes, folder.glob("*.safetensors")), None)
        self._check(self._code.own_open(ctypes.byref(self._model), ctypes.byref(_Options(weights))))

    def _check(self, status):
        kinds = {_SHAPE: fr.ShapeError, _INDEX: fr.errors.IndexingError, _CHECK: fr.CheckError}
        if status:
            message = self._code.own_message(self._model).decode()
            checks = self._manifest.contents.modules[0].checks.values()
            names = [x.error for each in checks for x in each if x.message == message]
            kind = kinds.get(status, fr.errors.ExecutionError)
            raise (fr.errors.class_named(names[0]) if names and status == _CHECK else kind)(message)

    @property
    def state(self):
        def read(name, spec):
            data = ctypes.create_string_buffer(size := _bytes(spec))
            given = name.encode(), data, ctypes.c_size_t(size)
            self._check(self._code.own_get_state(self._model, *given))
            return _decoded(data, spec)

        return self._manifest.state.unflatten(read(*x) for x in self._manifest.state.items())

    def __getattr__(self, name):
        return lambda *args: self._call(name, args)

    def _call(self, name, args):
        signature = self._manifest.signature(name)
        arrays = list(map(np.asarray, signature.arrays(args, {})))
        sizes, specs = signature.sizes([x.shape for x in arrays]), signature.result.specs
        given = [ctypes.c_int64(sizes[key]) for key in signature.dims]
        (measure := getattr(self._code, f"own_{name}_workspace")).restype = ctypes.c_size_t
        room = np.empty(measure(*given) + _SPARE_BYTES, np.uint8)
        self._code.own_set_workspace(self._model, room.ctypes, ctypes.c_size_t(room.size))
        inputs = [_misaligned(raw_bytes(x), x.dtype) for x in arrays]
        given += map(_argument, arrays, inputs)
        names = (key for x in specs for key in dims.symbols(x.shape) if key not in sizes)
        lengths = {key: ctypes.c_int64() for key in names}
        are_lent = [bool(dims.symbols(x.shape).keys() & lengths.keys()) for x in specs]
        counts = (
            8 if lent else _bytes(sized(x, sizes)) for x, lent in zip(specs, are_lent, strict=True)
        )
        results = [_misaligned(np.full(n, 0xA5, np.uint8), np.dtype("i8")) for n in counts]
        given += [*(y.ctypes for y in results), *map(ctypes.byref, lengths.values())]
        self._check(getattr(self._code, f"own_{name}")(self._model, *given))
        assert all(map(np.array_equal, inputs, map(raw_bytes, arrays))), "an argument changed"
        specs = [sized(x, sizes | {key: n.value for key, n in lengths.items()}) for x in specs]
        found = (
            ctypes.string_at(int(y.view("u8")[0]), _bytes(spec)) if is_lent else y
            for y, spec, is_lent in zip(results, specs, are_lent, strict=True)
        )
        return signature.result.unflatten(map(_decoded, found, specs))


def _argument(array, data):
    if (stored := layout.to_stored(array)).ndim:
        return data.ctypes
    dtype = stored.dtype if stored.dtype.itemsize != 2 or stored.dtype.kind == "i" else np.uint16
    return np.ctypeslib.as_ctypes_type(dtype).from_buffer_copy(data)
