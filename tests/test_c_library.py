"""A bundle as a C library: its interface, its checks, its threads and its folder."""

import json
import platform
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import ferrule as fr
from c_programs import assert_passes_its_vectors, build, library, need, run
from ferrule.cli.main import app
from ferrule.errors import ArgumentError, BundleError, TargetError, UnsupportedError
from support import alone, normal
from test_bundles import edit_manifest

BATCH = fr.Dim("batch", min=2, max=500)
RELEASED = Path(__file__).parent / "released" / "stored" / "model.ferrule"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def step(weights, state, x, row):
    y = np.tanh(x @ weights["w"] + weights["w"][row])
    fr.check(x.max() < 100, 'too "large" */ ??/ \\ 100%s é')
    return {"total": state["total"] + y.sum(0), "calls": state["calls"] + 1}, y


def stepping():
    state = {"total": np.zeros(600, np.float32), "calls": np.int32(5)}
    exporter = fr.Exporter(weights={"w": normal(600, 600) / 25}, state=state)
    exporter.add("step", step, fr.Spec((BATCH, 600), "float32"), np.int32(0))
    return exporter


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return library(stepping(), tmp_path_factory.mktemp("c"))


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "own")


def program(body, before=""):
    return f"""
#include "own.h"
#define MESSAGE own_message(model)
static float x[500 * 600], y[500 * 600];
{before}
int main(void) {{
  own_model *model;
  ferrule_options options = {{.weights = "own.safetensors"}};
  for (int n = 0; n < 500 * 600; n++) x[n] = (float)(n % 7) / 7;
  {body}
  own_close(model);
}}
"""


def test_a_failed_call_has_pythons_message_and_leaves_the_state(folder):
    model, expected = fr.load(folder.with_suffix(".ferrule")), []
    for rows, value, row in (1, 0, 0), (501, 0, 0), (2, 0, 600), (2, 999, 0):
        with pytest.raises(fr.FerruleError) as caught:
            model.step(np.full((rows, 600), value, np.float32), row)
        expected.append(caught.value.message)
    body = """
  int32_t calls;
  assert(!own_open(&model, &options) && !own_step(model, 2, x, -1, y) && !*MESSAGE);
  assert(own_step(model, 1, x, 0, y) == FERRULE_SHAPE_ERROR && puts(MESSAGE));
  assert(own_step(model, 501, x, 0, y) == FERRULE_SHAPE_ERROR && puts(MESSAGE));
  assert(own_step(model, 2, x, 600, y) == FERRULE_INDEX_ERROR && puts(MESSAGE));
  x[3] = 999;
  assert(own_step(model, 2, x, 0, y) == FERRULE_CHECK_ERROR && puts(MESSAGE));
  FAILS(FERRULE_ARGUMENT_ERROR, "`x` is null", own_step(model, 2, NULL, 0, y));
  FAILS(FERRULE_ARGUMENT_ERROR, "no array `call`", own_get_state(model, "call", &calls, 4));
  FAILS(FERRULE_SHAPE_ERROR, "4 bytes, not 8", own_set_state(model, "calls", y, 8));
  assert(!own_get_state(model, "calls", &calls, 4) && calls == 6);
  assert(!own_set_state(model, "calls", &(int32_t){40}, 4) && !own_step(model, 2, x + 4, 0, y));
  assert(!own_get_state(model, "calls", &calls, 4) && calls == 41);
  assert(!own_reset(model) && !own_get_state(model, "calls", &calls, 4) && calls == 5);
  assert(!own_get_state(model, "total", y, 2400) && y[0] == 0 && y[599] == 0);
  assert(own_step_workspace(INT64_MAX) == SIZE_MAX);
  assert(!own_set_workspace(model, (char *)x + 1, 9));
  FAILS(FERRULE_MEMORY_ERROR, "bytes of workspace, and has 9", own_step(model, 9, x, 0, y));
  """
    assert run([build(program(body), folder)], folder).splitlines() == expected


def test_wrong_weights_and_options_are_refused(copy):
    data = bytearray((copy / "own.safetensors").read_bytes())
    (copy / "short").write_bytes(data[:-1])
    data[-3] ^= 1
    (copy / "altered").write_bytes(data)
    body = """
  const char *paths[] = {"short", "altered", "absent", ".", NULL};
  const char *causes[] = {"truncated", "altered", "cannot read", "bytes", "path of own.safe"};
  for (int n = 0; n < 5; n++) {
    options.weights = paths[n];
    FAILS(FERRULE_WEIGHTS_ERROR, causes[n], own_open(&model, &options));
    FAILS(FERRULE_WEIGHTS_ERROR, causes[n], own_step(model, 2, x, 0, y));
    own_close(model);
  }
  options.level = "pentium";
  FAILS(FERRULE_ARGUMENT_ERROR, "no level pentium", own_open(&model, &options));
  """
    run([build(program(body), copy)], copy)


def test_a_call_allocates_nothing(folder):
    names = "malloc", "calloc", "realloc", "mmap"
    wrappers = "static int counted;\n" + "".join(
        f"void *__real_{name}(size_t, size_t, int, int, int, long);\n"
        f"void *__wrap_{name}(size_t a, size_t b, int c, int d, int e, long f)"
        f"{{ counted++; return __real_{name}(a, b, c, d, e, f); }}\n"
        for name in names
    )
    body = """
  assert(!own_open(&model, &options) && counted);
  counted = 0;
  assert(!own_step(model, 500, x, 0, y) && !own_reset(model) && !counted);
  """
    flags = [f"-Wl,--wrap={name}" for name in names]
    run([build(program(body, wrappers), folder, flags=flags)], folder)


THREADS = """
#include <pthread.h>
static int served;
static void backwards(void *context, int count, ferrule_task *task, void *work) {
  *(int *)context += count;
  while (count--) task(work, count);
}
static void *in_own_model(void *results) {
  own_model *model;
  assert(!own_open(&model, &(ferrule_options){.weights = "own.safetensors", .threads = 3}));
  for (int n = 0; n < 30; n++) assert(!own_step(model, n % 2 ? 200 : 120, x, 0, results));
  own_close(model);
  return NULL;
}
"""


@pytest.mark.parametrize("flags", [["-fsanitize=thread"], ["-DFERRULE_NO_THREADS"]], ids=str)
def test_any_threads_give_the_same_bits_in_two_instances(folder, flags):
    body = """
  static float results[2][200 * 600];
  pthread_t other;
  assert(!pthread_create(&other, NULL, in_own_model, results[1]));
  in_own_model(results[0]);
  pthread_join(other, NULL);
  options.parallel_for = backwards;
  options.context = &served;
  assert(!own_open(&model, &options) && !own_step(model, 200, x, 0, y) && served);
  for (int n = 0; n < 2; n++) assert(!memcmp(results[n], y, sizeof *results));
  """
    # ThreadSanitizer needs the usual layout of addresses.
    run(["setarch", "-R", build(program(body, THREADS), folder, flags=flags)], folder)


def awkward(errno, nest):
    return {"int": errno + nest['"*/'] + nest["a b"] * nest["a_b"], "é\n#error": nest["NULL"]}


def test_users_names_stay_text_and_two_models_link_from_cpp(folder, tmp_path):
    need("c++")
    nest = {key: np.float32(1) for key in ('"*/', "a b", "a_b", "NULL", "", "/* \\", "model")}
    exporter = fr.Exporter(
        weights={"*/ w": normal(2), "*/_w": normal(3)}, state={"??/ */": normal(2)}
    )
    for name in "open", "main", "main_workspace", "switch":
        function = lambda w, s, errno, nest: (s, awkward(errno + w["*/ w"][0], nest))
        exporter.add(name, function, np.float32(1), nest)
    exporter.add("long_message", lambda w, s, x: (s, fr.check(x > -9, "é'" * 3000)), 1.0)
    exporter.save(tmp_path / "time.ferrule", alone("cpu"))
    fr.to_c(tmp_path / "time.ferrule", other := tmp_path / "other")
    assert_passes_its_vectors(other)
    (main := tmp_path / "main.cpp").write_text("""
#include <cerrno>
#include "model_time.h"
#include "own.h"
int main() {
  model_time_model *first;
  own_model *second;
  bool has_opened = model_time_open(&first, nullptr) == FERRULE_OK;
  return !has_opened || own_open(&second, nullptr) != FERRULE_WEIGHTS_ERROR;
}""")
    strict = "-Wall", "-Wextra", "-pedantic", "-Werror"
    run(["c++", *strict, f"-I{folder}", f"-I{other}", "-c", main, "-o", tmp_path / "main.o"])
    run([build(tmp_path / "main.o", other, folder, flags=["-O2"])])


def test_the_library_has_no_writable_global(folder, tmp_path):
    run(["cc", "-fno-pic", "-c", folder / "own.c", "-o", tmp_path / "own.o"])
    symbols = run(["nm", tmp_path / "own.o"])
    assert " T own_step" in symbols and not re.search(" [bBdD] ", symbols)


def test_ctest_passes_and_notices_a_wrong_result(copy, tmp_path):
    need("cmake")
    run(["cmake", "-S", copy, "-B", tmp_path / "build"])
    run(["cmake", "--build", tmp_path / "build"])
    assert "100% tests passed" in run(["ctest"], tmp_path / "build")
    data = bytearray((vector := copy / "test" / "step.1.bin").read_bytes())
    data[8 + 8 + 3] ^= 0x80  # the sign of the first input
    vector.write_bytes(data)
    with pytest.raises(AssertionError, match="`result` differs at 0"):
        run(["ctest", "--output-on-failure"], tmp_path / "build")


@on_x86
def test_a_bundle_of_format_1_runs_on_each_level_from_the_command_line(tmp_path):
    result = CliRunner().invoke(app, ["to-c", str(RELEASED), "-o", str(tmp_path / "c")])
    assert result.exit_code == 0, result.output
    assert len(list((tmp_path / "c").glob("model_x86_64_v?.o"))) == 3
    assert_passes_its_vectors(tmp_path / "c")


@on_x86
@pytest.mark.slow
def test_an_older_cpu_takes_a_lower_level_or_is_refused(folder, tmp_path):
    need("qemu-x86_64")
    fr.to_c(folder.with_suffix(".ferrule"), own := tmp_path / "own", name="own", arch="x86-64")
    test = build(own / "test" / "own_test.c", own, flags=["-O2"])
    output = run(["qemu-x86_64", "-cpu", "Nehalem", test], own)
    assert "this CPU does not run x86-64-v3" in output and "v2 test/step.1.bin: passed" in output
    body = 'FAILS(FERRULE_CPU_ERROR, "not run x86-64-v2", own_open(&model, &options)); (void)y;'
    run(["qemu-x86_64", "-cpu", "core2duo", build(program(body), own, flags=[])], own)


@on_x86
@pytest.mark.slow
def test_aarch64_under_qemu(tmp_path):
    need("qemu-aarch64", compiler := "aarch64-linux-gnu-gcc")
    exporter = stepping()
    narrow = lambda w, s, h, b: (s, (np.exp(h) @ h.T, b * 2, np.sort(b), np.sin(h).astype(float)))
    exporter.add("narrow", narrow, normal(9, 40, dtype="f2"), normal(70, dtype="bfloat16"))
    own = library(exporter, tmp_path, arch="aarch64")
    test = build(own / "test" / "own_test.c", own, flags=["-O2", "-static"], compiler=compiler)
    assert run(["qemu-aarch64", test], own).count("passed") == 4


def scaling(factor):
    start = "#include <stddef.h>\nvoid scale(const float *x, float *y, size_t n)"
    return fr.CKernel(f"{start} {{ while (n--) y[n] = {factor} * x[n]; }}", "scale")


CUBE = """func.func @cube(%x: tensor<3xf32>) -> tensor<3xf32> {
  %square = OPERATION %x, %x : tensor<3xf32>
  %cube = OPERATION %square, %x : tensor<3xf32>
  return %cube : tensor<3xf32>
}"""


def with_kernels(operation="stablehlo.multiply"):
    def function(x):
        for factor in 2, 3:
            x = fr.custom_call(scaling(factor), x, x, reference=partial(np.multiply, factor))
        cube = fr.MlirKernel(CUBE.replace("OPERATION", operation), "cube")
        return fr.custom_call(cube, x, x, reference=lambda x: x**3)

    (exporter := fr.Exporter()).add("main", function, normal(3))
    return exporter


def test_foreign_kernels_are_stored_linked_and_recompiled(tmp_path):
    assert_passes_its_vectors(library(with_kernels(), tmp_path))
    bundle = tmp_path / "own.ferrule"
    assert fr.recompile(bundle, tmp_path / "new")
    fields = json.loads((bundle / "manifest.json").read_text())
    kept = {name: x for name, x in fields["files"].items() if not name.endswith(".c")}
    edit_manifest(bundle, lambda fields: fields.update(files=kept))
    for command in fr.to_c, fr.recompile:
        with pytest.raises(UnsupportedError, match="lacks the source of its kernel scale"):
            command(bundle, tmp_path / "none")
    assert not (tmp_path / "none").exists()


def test_mlir_that_is_no_stablehlo_is_refused_by_name(tmp_path):
    with pytest.raises(UnsupportedError, match="the MLIR kernel cube"):
        library(with_kernels("arith.mulf"), tmp_path)


def test_only_an_earlier_librarys_files_are_replaced(folder, copy, tmp_path):
    bundle = folder.with_suffix(".ferrule")
    (copy / "notes.txt").write_text("mine")
    fr.to_c(bundle, copy, name="next")
    assert (copy / "notes.txt").exists() and not list(copy.glob("**/own*"))
    (mine := tmp_path / "mine").mkdir()
    (mine / "CMakeLists.txt").write_text("mine")
    with pytest.raises(BundleError, match=r"CMakeLists\.txt is in the way"):
        fr.to_c(bundle, mine)
    assert [x.read_text() for x in mine.iterdir()] == ["mine"]
    for name in "2d", "a b", "time", "":
        with pytest.raises(ArgumentError, match="name"):
            fr.to_c(bundle, copy, name=name)
    for arch in "riscv", ["x86-64", "aarch64"]:
        with pytest.raises(TargetError, match="x86-64"):
            fr.to_c(bundle, copy, arch=arch)
