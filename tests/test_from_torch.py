"""PyTorch's operators and modules give the same here. PyTorch is the oracle."""

import subprocess
import sys

import numpy as np
import pytest

import ferrule as fr
from ferrule.errors import ArgumentError, StructureError, UnsupportedError
from legalized import Legalized
from support import alone, assert_same, leaves, normal, operations, slow_except

torch = pytest.importorskip("torch")

from cases_torch import DISCRETE, PLACES, SMOOTH, X, t  # noqa: E402
from ferrule.pytorch.table import OPERATORS  # noqa: E402
from ferrule.pytorch.values import shared_array  # noqa: E402

nn, BATCH = torch.nn, torch.export.Dim("batch", max=64)


class Of(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args):
        return self.function(*args)


def arrays(nest):
    return torch.utils._pytree.tree_map(shared_array, nest)


def family(rows):
    """One module for all its rows, and its arguments."""

    def together(arguments):
        flat = torch.utils._pytree.tree_leaves
        return {name: flat(row[0](*arguments[name])) for name, row in rows.items()}

    return Of(together), {name: [x.clone() for x in row[1:]] for name, row in rows.items()}


def assert_each_same(found, expected):
    for name, own in expected.items():
        for n, (a, b) in enumerate(zip(found[name], arrays(own), strict=True)):
            assert_same(a, b, 1e-4 if b.dtype == np.float32 else None, f"{name}, {n}")


@pytest.mark.parametrize(
    "name", slow_except(["layers", "indexing", "promotion"], SMOOTH | DISCRETE)
)
def test_operators_and_their_gradients(name):
    module, args = family((SMOOTH | DISCRETE)[name])
    function, weights, state = fr.from_torch(module, args)
    assert state is None
    assert_each_same(function(weights, arrays(args)), module(args))
    if name in DISCRETE:
        return
    floats = [x.requires_grad_() for x in leaves(args) if x.is_floating_point()]
    loss = lambda results, sin: sum(sin(y).sum() for y in leaves(results))
    loss(module(args), torch.sin).backward()

    def of_floats(own):
        given = {id(x): y for x, y in zip(floats, own, strict=True)}
        mixed = {k: [given.get(id(x), arrays(x)) for x in row] for k, row in args.items()}
        return loss(function(weights, mixed), np.sin)

    found = dict(zip(map(id, floats), fr.grad(of_floats)(arrays(floats)), strict=True))
    for key, row in args.items():
        for x in (x for x in row if x.grad is not None):
            assert_same(found[id(x)], arrays(x.grad), 2e-4, key)


@pytest.mark.slow
@pytest.mark.parametrize("name", SMOOTH | DISCRETE)
def test_operators_compiled(name):
    module, args = family((SMOOTH | DISCRETE)[name])
    function, weights, _ = fr.from_torch(module, args)
    assert_each_same(fr.jit(function)(weights, arrays(args)), module(args))


def test_the_table_has_all_of_core_aten_that_inference_uses():
    names = {x.name[6:] for x in torch._C._jit_get_all_schemas() if x.name.startswith("aten::")}
    packets = (getattr(torch.ops.aten, name, None) for name in names)
    overloads = (
        getattr(x, each) for x in packets if hasattr(x, "overloads") for each in x.overloads()
    )
    core = {str(x)[5:] for x in overloads if torch.Tag.core in x.tags}
    # An exported graph writes nothing in place, and layouts are read from its types.
    others = "backward", "rand", ".out", "legit.default", "sym_stride", "sym_storage", "sym_is_"
    assert {x for x in core - OPERATORS.keys() if not any(word in x for word in others)} == set()


@pytest.mark.parametrize(
    ("function", "error"),
    [
        (lambda x, i: nn.functional.embedding(i - 1, x), IndexError),
        (lambda x, i: x.gather(1, i + 2), IndexError),
        (lambda x, i: i // i, ZeroDivisionError),
    ],
)
def test_what_pytorch_refuses_raises(function, error):
    with pytest.raises((IndexError, RuntimeError)):
        function(X, PLACES)
    imported, weights, _ = fr.from_torch(Of(function), X, PLACES)
    with pytest.raises(error):
        imported(weights, X, PLACES)


def branching(x):
    y = torch.cond(x.sum() > 0, lambda x: x.sin(), lambda x: x * 2, (x,))
    step = lambda n, y: (n + 1, y / 2)
    return torch.while_loop(lambda n, y: y.abs().max() > 0.1, step, (torch.tensor(0), y))


def test_cond_and_while_loop_become_ours():
    function, weights, _ = fr.from_torch(Of(branching), X)
    program = fr.program(function, weights, X)
    assert {"switch", "while"} <= set(operations(program))
    for x in X, -X:
        assert_same(list(program(weights, x)), arrays(list(branching(x))))


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.head = nn.Embedding(9, 4), nn.Linear(4, 9, bias=False)
        self.head.weight = self.words.weight
        self.register_buffer("scale", torch.tensor([2.0]), persistent=False)

    def forward(self, tokens):
        return {"logits": self.head(self.words(tokens)) * self.scale, "none": None}


def test_weights_keep_their_names_ties_dtypes_and_memory(tmp_path):
    model = Tied().bfloat16()
    function, weights, _ = fr.from_torch(model, PLACES, dynamic_shapes={"tokens": {0: BATCH}})
    assert list(weights) == ["words.weight", "head.weight", "scale"]
    assert weights["words.weight"] is weights["head.weight"]
    assert weights["head.weight"].dtype == "bfloat16"
    assert weights["head.weight"].ctypes.data == model.head.weight.data_ptr()
    (size, _), dtype = function.args[0].shape, function.args[0].dtype
    assert (str(size), size.min, size.max, dtype) == ("batch", 1, 64, np.int64)
    (exporter := fr.Exporter(weights=weights)).add("main", function, *function.args)
    exporter.save(tmp_path, alone("cpu"))
    found = fr.load(tmp_path).main(tokens=PLACES[:1])
    assert_same(found["logits"], arrays(model(PLACES[:1])["logits"]))
    for shape, cause in ((65, 3), "outside its bounds"), ((2, 4), "dynamic_shapes"):
        with pytest.raises(fr.ShapeError, match=cause):
            function(weights, np.zeros(shape, int))
    with pytest.raises(StructureError, match="`weights` has no array"):
        function({}, PLACES)


class Remembering(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(4)
        self.register_buffer("cache", torch.zeros(5, 4))

    def forward(self, x, place):
        self.cache[place] = self.norm(x)[:1]
        return self.cache.sum(0)


def test_buffers_that_are_written_become_state():
    model, place = Remembering(), torch.tensor([0])
    function, weights, state = fr.from_torch(model, X, place)
    assert set(state) == {"cache", *(f"norm.{name}" for name, _ in model.norm.named_buffers())}
    state, compiled = {name: x.copy() for name, x in state.items()}, fr.jit(function)
    for n in range(3):
        state, found = compiled(weights, state, X * n, place + n)
        assert_same(found, arrays(model(X * n, place + n)))
    assert_same(state, arrays(dict(model.named_buffers())))


def test_a_graph_that_assumed_more_than_bounds_checks_that():
    model, any_size = Of(lambda x: x + 1 if x.shape[0] % 2 == 0 else x), torch.export.Dim.AUTO
    function, weights, _ = fr.from_torch(model, t(4), dynamic_shapes=(({0: any_size},),))
    for run in function, fr.program(function, weights, *function.args):
        assert_same(run(weights, normal(6)), normal(6) + 1)
        with pytest.raises(fr.ShapeError, match="holds only if"):
            run(weights, normal(5))


class Exotic(nn.Module):
    def forward(self, x):
        return torch.special.airy_ai(x) + x.histc(4)


def test_unsupported_operators_are_listed_with_their_modules_and_lines():
    with pytest.raises(UnsupportedError) as caught:
        fr.from_torch(nn.Sequential(nn.ReLU(), Exotic()), X)
    rows = [line for line in str(caught.value).splitlines() if "aten." in line]
    assert len(rows) == 2 and all("in 1, " in x and "x.histc(4)" in x for x in rows)


def test_what_cannot_be_imported_says_why(tmp_path):
    with pytest.raises(UnsupportedError, match=r"(?s)random.*eval\(\)"):
        fr.from_torch(nn.Dropout(), X)
    with pytest.raises(UnsupportedError, match="writes to its argument"):
        fr.from_torch(Of(torch.relu_), X.clone())
    with pytest.raises(TypeError, match="from_torch"):
        fr.jit(nn.ReLU())(X)
    (tmp_path / "model.pt2").write_text("no archive")
    with pytest.raises(ArgumentError, match="cannot read"):
        fr.from_torch(tmp_path / "model.pt2")


def convolutional():
    layers = nn.Conv2d(8, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(3, 2, 1)
    return nn.Sequential(
        *layers, nn.Conv2d(16, 32, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    ).eval()


def test_channels_first_images_are_transposed_only_on_the_way_in():
    model, images = convolutional(), t(2, 8, 40, 40)
    function, weights, _ = fr.from_torch(model, images)
    legal = Legalized(function, weights, images)
    assert_same(legal(weights, arrays(images)), arrays(model(images)))
    stored = [y.shape for each in legal.program.equations for y in each.results if y.ndim == 4]
    assert stored and not [shape for shape in stored if shape[1] == 16]
    batched = fr.vmap(function, (None, 0))(weights, arrays(images)[None])
    assert_same(batched[0], arrays(model(images)))


@pytest.mark.slow
def test_a_pt2_file_becomes_a_bundle_that_needs_no_pytorch(tmp_path):
    model, images = convolutional(), t(2, 8, 9, 9)
    exported = torch.export.export(model, (images,), dynamic_shapes=({0: BATCH},))
    torch.export.save(exported, tmp_path / "model.pt2")
    command = [sys.executable, "-m", "ferrule", "export", "model.pt2", "-o", "model.ferrule"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "can run code" in done.stderr
    code = (
        "import sys, ferrule; assert ferrule.verify('model.ferrule') and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert_same(fr.load(tmp_path / "model.ferrule").main(images[:1]), arrays(model(images[:1])))


def test_a_nan_is_named_by_its_module_and_line():
    class Root(nn.Module):
        def forward(self, x):
            return (x - 9).sqrt()

    function, weights, _ = fr.from_torch(nn.Sequential(nn.ReLU(), Root()), t(3))
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError, match="sqrt") as caught:
        function(weights, np.ones(3, np.float32))
    assert (caught.value.location.scope, caught.value.location.code) == (
        "1",
        "return (x - 9).sqrt()",
    )
