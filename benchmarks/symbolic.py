"""A workload as a bundle, in which every size that can be symbolic is."""

import tempfile
from functools import partial

import ferrule as fr
from ferrule import nesting
from libraries import ferrule_library


def with_dims(function, arguments):
    """Axes of one size share a `Dim`. A size stays static if the function needs its value."""
    leaves, structure = nesting.flatten(arguments)

    def specs(dims):
        shapes = ([dims.get(size, size) for size in x.shape] for x in leaves)
        return structure.unflatten(map(fr.Spec, shapes, (x.dtype for x in leaves)))

    dims = {}
    for size in sorted({size for x in leaves for size in x.shape} - {1}):
        more = dims | {size: fr.Dim(f"n{size}")}
        try:
            fr.eval_shape(function, *specs(more))
        except fr.FerruleError:
            continue
        dims = more
    return len(dims), specs(dims)


def exported_call(workload, arch):
    """The count of its `Dim`s, and a call on the workload's own arguments."""
    function, arguments = workload(ferrule_library())
    count, specs = with_dims(function, arguments)
    target = fr.Target("cpu", arch=fr.Target("cpu", arch=arch).arch)
    with tempfile.TemporaryDirectory() as folder:
        fr.export(function, *specs, path=folder, targets=[target], examples=())
        return count, partial(fr.load(folder).main, *fr.device_put(arguments))
