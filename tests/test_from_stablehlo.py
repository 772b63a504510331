"""Reading StableHLO: our own text, the semantics of the specification, and bad input."""

import io

import numpy as np
import pytest
from iree.compiler import ir
from safetensors.numpy import save_file

import cases
import cases_library
import cases_symbolic
import ferrule as fr
from ferrule.compiler.lowering import portable_constants
from ferrule.errors import ArgumentError, ParseError, UnsupportedError
from ferrule_lowering.stablehlo.read import parser
from support import assert_same, leaves, normal, operations, slow
from test_nesting import FIXED, fixed_calls
from test_snapshots import FOLDER

ROWS = {**cases.CASES, **cases_library.CASES, **fixed_calls(FIXED[0])}
ROWS["one step"] = lambda x: fr.scan(lambda c, y: (c + y, c), x[0], x, reverse=True), [normal(1)]
TABLE = np.arange(100, dtype=np.float32) ** 2


def bits(results):
    return [(x.dtype, x.shape, x.tobytes()) for x in map(np.asarray, leaves(results))]


def read_back(program):
    return fr.from_stablehlo(fr.lower(program), [x.value for x in portable_constants(program)])


@pytest.mark.parametrize(
    "path",
    [slow(path) if "sample" in path.stem else path for path in sorted(FOLDER.glob("*.mlir"))],
    ids=lambda path: path.stem,
)
def test_each_snapshot_makes_the_round_trip(path):
    assert fr.lower(fr.from_stablehlo(path)) == path.read_text()


@pytest.mark.parametrize("name", ROWS)
def test_each_case_comes_back_with_the_same_bytes_and_results(name):
    """Reading has MLIR verify the text, so this also shows that it is valid StableHLO."""
    function, args = ROWS[name]
    program = fr.program(function, *args)
    again = read_back(program)
    assert fr.lower(again) == fr.lower(program)
    assert bits(again(*leaves(args))) == bits(program(*args))


@pytest.mark.parametrize("name", cases_symbolic.CASES)
def test_symbolic_sizes_come_back(name):
    function, specs, examples = cases_symbolic.entry(name)
    program = fr.program(function, *specs)
    again = read_back(program)
    assert fr.lower(again) == fr.lower(program)
    assert again.output_specs == program.output_specs
    assert bits(again(*examples[-1])) == bits(program(*examples[-1]))


def forms(text):
    """The same module, as tools and editors write it."""
    with ir.Context():
        module, bytecode = ir.Module.parse(text).operation, io.BytesIO()
        module.write_bytecode(bytecode)
        generic = module.get_asm(print_generic_op_form=True)
        located = module.get_asm(enable_debug_info=True)
    windows = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    return [generic, located, bytecode.getvalue(), windows, windows.decode(), f"// é\n{text}\n\n"]


def test_every_form_of_a_module_reads_alike(tmp_path):
    text = (FOLDER / "sample_digits.mlir").read_text()
    for form in forms(text):
        path = tmp_path / "modèle à moi.mlir"
        path.write_bytes(form if isinstance(form, bytes) else form.encode())
        assert fr.lower(fr.from_stablehlo(form)) == fr.lower(fr.from_stablehlo(path)) == text
        assert not fr.diff(text, path)


def test_one_result_is_an_array_and_several_are_a_tuple():
    x = normal(3)
    assert_same(read_back(fr.program(lambda x: {"a": -x}, x))(x), -x)
    assert_same(read_back(fr.program(lambda x: {"a": -x, "b": [x]}, x))(x), (-x, x))


def test_the_names_of_parameters_and_results_survive_a_second_trace():
    text = fr.lower(lambda p: {"y": p["w"] * p["x"]}, {"w": normal(3), "x": normal(3)})
    assert fr.lower(fr.from_stablehlo(text), normal(3), normal(3)) == text


def test_large_constants_are_found_by_hash_or_stay_parameters(tmp_path):
    text, x = fr.lower(lambda x: x * TABLE, normal(100)), normal(100)
    save_file({"any name": TABLE, "other": x}, tmp_path / "constants.safetensors")
    for constants in ([x, TABLE], {"table": TABLE}, tmp_path / "constants.safetensors"):
        assert_same(fr.from_stablehlo(text, constants)(x), x * TABLE)
    assert_same(fr.from_stablehlo(text)(x, TABLE), x * TABLE)
    with pytest.raises(ArgumentError, match=r"none of the constants is the f32\[100\]"):
        fr.from_stablehlo(text, [TABLE + 1])


@pytest.mark.slow_on("vulkan")
def test_checks_are_restored_under_every_transform(target):
    def pick(x, i):
        fr.check(x[i] > 0, "it must be positive")
        return x[i] ** 2

    x = np.float32([1, -2, 3])
    program = read_back(fr.program(pick, x, np.int32(0)))

    def twice(x, places):
        fr.check(x[0] < 9, "too large")
        return fr.vmap(fr.grad(program), (None, 0))(x, places).sum(0) + program(x, places[0])

    for function in (twice, fr.jit(twice, target=target)):
        assert_same(function(x, np.int32([0, 2])), np.float32([3, 1, 7]))
        with pytest.raises(fr.CheckError, match="it must be positive"):
            function(x, np.int32([0, 1]))
        with pytest.raises(IndexError, match="out of bounds"):
            function(x, np.int32([7, 0]))
        with pytest.raises(fr.CheckError, match="too large"):
            function(x * 9, np.int32([0, 1]))


def test_foreign_code_is_missing_until_a_pass_puts_it_back():
    class Restore:
        def custom_call(self, op):
            return [np.sort(op.operands[0])]

    program, x = fr.from_stablehlo(FOLDER / "callback.mlir"), normal(2, 3)
    for run in (program, fr.jit(program)):
        with pytest.raises(UnsupportedError, match="foreign code sort"):
            run(x)
    assert_same(fr.rewrite(program, Restore())(x), np.sort(x))


def module(parameters, result, *lines):
    body = "\n".join([*lines, f"return %y : {result}"])
    return f"func.func @main({parameters}) -> {result} {{\n{body}\n}}"


def test_indices_are_clamped_or_dropped_as_the_specification_says():
    operands = "%x: tensor<5xf32>, %new: tensor<2xf32>, %i: tensor<i32>"
    types = "(tensor<5xf32>, tensor<i32>) -> tensor<2xf32>"
    read, write, scatter = (
        fr.from_stablehlo(module(operands, result, *lines))
        for result, *lines in [
            ("tensor<2xf32>", f"%y = stablehlo.dynamic_slice %x, %i, sizes = [2] : {types}"),
            (
                "tensor<5xf32>",
                "%y = stablehlo.dynamic_update_slice %x, %new, %i : "
                "(tensor<5xf32>, tensor<2xf32>, tensor<i32>) -> tensor<5xf32>",
            ),
            (
                "tensor<5xf32>",
                '%y = "stablehlo.scatter"(%x, %i, %new) <{scatter_dimension_numbers = '
                "#stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0]>",
                "}>",
                "({ ^bb0(%a: tensor<f32>, %b: tensor<f32>): stablehlo.return %b : tensor<f32> })",
                ": (tensor<5xf32>, tensor<i32>, tensor<2xf32>) -> tensor<5xf32>",
            ),
        ]
    )
    x, new = np.arange(5, dtype=np.float32), np.float32([8, 9])
    assert [read(x, new, i).tolist() for i in (-1, 1, 99)] == [[0, 1], [1, 2], [3, 4]]
    assert [write(x, new, i).tolist() for i in (-1, 99)] == [[8, 9, 2, 3, 4], [0, 1, 2, 8, 9]]
    assert [scatter(x, new, i).tolist() for i in (-1, 4)] == [[9, 1, 2, 3, 4], [0, 1, 2, 3, 8]]


def test_a_constant_may_stand_in_a_resource():
    text = module("", "tensor<2xi8>", "%y = stablehlo.constant dense_resource<a> : tensor<2xi8>")
    blob = '\n{-# dialect_resources: { builtin: { a: "0x010000000708" } } #-}'
    assert fr.from_stablehlo(text + blob)().tolist() == [7, 8]
    assert fr.diff(text + blob, text + blob.replace("0708", "0709"))


def test_a_counted_loop_becomes_a_scan_of_rows():
    program = fr.from_stablehlo(FOLDER / "grad_of_scan.mlir")
    assert operations(program).count("scan") == 2
    assert not {"while", "gather", "scatter_set"} & set(operations(program))


SQUARE = "tensor<2x2xf32>"
PAIRS = "{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}"
SWAP = module(
    f"%x: {SQUARE}",
    SQUARE,
    "",
    f'%y = "stablehlo.collective_permute"(%x) {PAIRS} : '
    f'({SQUARE}) -> {SQUARE} loc("model.py":77:1)',
)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        (SWAP, UnsupportedError, "line 3: stablehlo.collective_permute: Ferrule lacks this"),
        (
            module(f"%x: {SQUARE}", SQUARE, f"%y = call @main(%x) : ({SQUARE}) -> {SQUARE}"),
            UnsupportedError,
            "line 2: func.call: @main calls itself",
        ),
        (SWAP.replace("f32", "f8E3M4"), UnsupportedError, "line 1: .* type tensor<2x2xf8E3M4>"),
        (SWAP[:-25], ParseError, "the text:4:1: "),
        (SWAP.replace("(%x)", "(%z)"), ParseError, "the text:3:37: .*undeclared"),
        ("", ParseError, "holds no function"),
        ("module {" * 100_000, ParseError, "nest deeper than the limit of 64"),
        (b"ML\xefR\x0d", ParseError, "the text: "),
        (bytes(range(256)), ParseError, "the text"),
        (
            f"module attributes {{ferrule.dims = 1}} {{ {SWAP} }}",
            ParseError,
            "damaged ferrule attribute",
        ),
    ],
    ids=range(10),
)
def test_bad_input_is_named_with_its_place(text, error, message):
    with pytest.raises(error, match=message):
        fr.from_stablehlo(text)


def test_calls_that_multiply_are_refused_before_they_are_followed():
    calls = (
        f"func.func @f{n}() {{ call @f{n + 1}() : () -> () call @f{n + 1}() : () -> () return }}"
        for n in range(50)
    )
    text = "\n".join([*calls, "func.func @f50() { return }"])
    with pytest.raises(ParseError, match="limits are 1,000,000 and 64"):
        fr.diff(text, text)


@pytest.mark.parametrize("stride", [131, slow(13)])
def test_a_module_that_is_cut_anywhere_is_refused(stride):
    text = (FOLDER / "check.mlir").read_text().rstrip()
    for whole in (text, forms(text)[2]):
        for length in range(1, len(whole), stride):
            with pytest.raises(ParseError):
                fr.from_stablehlo(whole[:length])


def test_what_is_not_utf8_text_is_called_so(tmp_path):
    text = fr.lower(np.sin, normal(3))
    onnx = b"\x08\x08\x12\x07pytorch:" + b"(<[" * 40
    weights = onnx + normal(999).tobytes()
    for data in (onnx, weights, *map(text.encode, ["utf-16", "utf-16-le", "utf-32"])):
        (path := tmp_path / "model.mlir").write_bytes(data)
        for read in (fr.from_stablehlo, lambda path: fr.diff(text, path)):
            with pytest.raises(ParseError, match=r"model.mlir is not StableHLO: it is not UTF-8"):
                read(path)
    with pytest.raises(ArgumentError, match="Pass it as a Path"):
        fr.from_stablehlo(str(path))


@pytest.mark.parametrize("size", [64, 65])
def test_a_constant_is_a_parameter_past_64_elements(size):
    table, x = TABLE[:size], normal(size)
    text = fr.lower(lambda x: x + table, x)
    assert ("ferrule.constant" in text) == (size > 64)
    assert_same(fr.from_stablehlo(text, [table])(x), x + table)
    assert fr.diff(text, fr.lower(lambda x: x + table[::-1], x))
    assert bool(fr.diff(fr.lower(np.negative, x), text).warnings) == (size > 64)


def chain_of_calls(count):
    """`count` functions, of which each but the last calls the next."""
    last = "stablehlo.negate %x : tensor<f32>"
    steps = [f"call @f{n + 1}(%x) : (tensor<f32>) -> tensor<f32>" for n in range(count - 1)]
    functions = [module("%x: tensor<f32>", "tensor<f32>", f"%y = {x}") for x in [*steps, last]]
    return "\n".join(
        text.replace("@main", f"private @f{n}") if n else text for n, text in enumerate(functions)
    )


def nested_branches(count):
    step = "stablehlo.negate %x : tensor<f32>"
    for n in range(count):
        inner = f"%y{n} = {step}\nstablehlo.return %y{n} : tensor<f32>"
        step = f'"stablehlo.case"(%i) ({{\n{inner}\n}}) : (tensor<i32>) -> tensor<f32>'
    index = "%i = stablehlo.constant dense<0> : tensor<i32>"
    return module("%x: tensor<f32>", "tensor<f32>", index, f"%y = {step}")


def nested_loops(count):
    """Each takes one step."""
    body = "%y0 = stablehlo.negate %x : tensor<f32>"
    for n in range(count):
        types = "tensor<i1>, tensor<f32>"
        body = f"""%end{n}, %y{n + 1} = stablehlo.while(%go{n} = %yes, %c{n} = %x) : {types}
            cond {{ stablehlo.return %go{n} : tensor<i1> }}
            do {{ {body}
            stablehlo.return %no, %y{n} : {types} }}"""
    flags = (
        "%yes = stablehlo.constant dense<true> : tensor<i1>",
        "%no = stablehlo.not %yes : tensor<i1>",
    )
    return module("%x: tensor<f32>", "tensor<f32>", *flags, body.replace(f"%y{count} ", "%y "))


@pytest.mark.parametrize(
    ("make", "most", "message"),
    [
        (chain_of_calls, 64, "nests 65 deep"),
        (nested_branches, 31, "brackets nest deeper"),
        slow(nested_loops, 62, "brackets nest deeper"),
    ],
)
def test_nesting_is_followed_to_its_limit_and_refused_past_it(make, most, message):
    assert fr.from_stablehlo(make(most))(np.float32(2)) == -2
    assert "abs" in str(fr.diff(make(most), make(most).replace("negate", "abs")))
    with pytest.raises(ParseError, match=message):
        fr.from_stablehlo(make(most + 1))


@pytest.mark.parametrize("limit", ["MOST_BYTES", "MOST_OPERATIONS"])
def test_a_module_is_read_at_a_limit_of_size_and_refused_past_it(limit, monkeypatch, tmp_path):
    (path := tmp_path / "chain.mlir").write_text(text := f"{chain_of_calls(3)} // é", "utf-8")
    size = len(text.encode()) if limit == "MOST_BYTES" else 6
    for source in (text, path):
        monkeypatch.setattr(parser, limit, size)
        assert fr.from_stablehlo(source)(np.float32(2)) == -2
        monkeypatch.setattr(parser, limit, size - 1)
        with pytest.raises(ParseError, match="limit"):
            fr.from_stablehlo(source)


@pytest.mark.parametrize("count", [98, 99])
def test_a_size_is_followed_through_a_hundred_operations(count):
    one = "tensor<1xi64>"
    steps = [f"%n{n + 1} = stablehlo.add %n{n}, %one : {one}" for n in range(count)]
    constants = [f"%{name} = stablehlo.constant dense<1> : {one}" for name in ("n0", "one")]
    iota = f"%y = stablehlo.dynamic_iota %n{count}, dim = 0 : ({one}) -> tensor<?xi32>"
    text = module("", "tensor<?xi32>", *constants, *steps, iota)
    if count == 98:
        assert fr.from_stablehlo(text)().tolist() == list(range(count + 1))
    else:
        with pytest.raises(UnsupportedError, match="more than 100 operations"):
            fr.from_stablehlo(text)
