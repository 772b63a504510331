"""Writes all the files of a C library."""

import importlib.resources
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ferrule.bundle import stored
from ferrule.bundle.manifest import Manifest
from ferrule.compiler.c.interface import Interface
from ferrule.compiler.c.self_test import runner_source, vector_files
from ferrule.compiler.c.source import foreign_source, level_name, library_source
from ferrule.compiler.c.weights import Weights
from ferrule.compiler.lowering import machine_of
from ferrule.compiler.targets import Target
from ferrule.compiler.toolchain import Compilers, compile_object, finished
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program
from ferrule_lowering.c.functions import Level, write_level
from ferrule_lowering.c.steps import constant_name
from ferrule_lowering.c.syntax import Names

#: Extra workspace that the library's test allocates for arrays whose sizes have no bound.
_SPARE_BYTES = 2**28


def write_library(
    folder: Path,
    name: str,
    manifest: Manifest,
    programs: Mapping[str, Program],
    archs: Sequence[str],
    begin: Callable[[str], None],
) -> None:
    """Writes the library's files into `folder`. `archs` lists the CPU levels, best first."""
    signatures = {key: manifest.signature(key) for key in programs}
    interface, names, tied = (
        Interface(name, signatures, programs, manifest.state),
        Names(),
        manifest.contents.tied,
    )
    entries = {each.signature.name: each.entry for each in interface.functions}
    addresses = {
        names.new(x, "weight_"): f"weights.{tied.get(x, x)}" for x in manifest.weights.names
    }
    state, levels = [names.new(x, "state_") for x in manifest.state.names], dict[str, Level]()
    files: dict[str, str | bytes] = {}
    with Compilers() as compilers:
        objects = {}
        for arch in archs:
            begin(f"lowering for {arch}")
            target, stem = Target("cpu", arch=arch), f"{name}_{level_name(arch)}"
            levels[arch] = level = write_level(
                name, entries, list(addresses), state, machine_of(target)
            )
            files[f"{stem}.inc"] = level.source
            files |= {
                f"{name}_{key}.c": foreign_source(name, key, x) for key, x in level.foreign.items()
            }
            if level.kernels:
                objects[f"{stem}.o"] = compilers.start(compile_object, level.kernels, target)
        begin("the weights and the test vectors")
        constants = {constant_name(x): x.value for each in levels.values() for x in each.constants}
        weights = Weights(folder, name, _stored_arrays(manifest) | constants)
        vectors = {}
        for file, function, contents in vector_files(manifest, interface):
            files[file], vectors[file] = contents, function
        begin("compiling")
        files |= {file: finished(each) for file, each in objects.items()}
    addresses |= {key: key for key in constants}
    files[f"{name}.h"] = interface.header(weights.file, archs)
    files[f"{name}.c"] = library_source(interface, levels, weights, addresses, state)
    files["CMakeLists.txt"] = _cmake(name, sorted(x for x in files if x.endswith((".c", ".o"))))
    spare = _SPARE_BYTES * any(each.is_unbounded for each in levels.values())
    files[f"test/{name}_test.c"] = runner_source(interface, vectors, archs, weights.file, spare)
    for each in (importlib.resources.files(__package__) / "files").iterdir():
        files[each.name] = each.read_bytes()
    for file, content in files.items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)


def _stored_arrays(manifest: Manifest) -> dict[str, NumPyArray]:
    tied, first = manifest.contents.tied, stored.first_state(manifest)
    weights = {
        f"weights.{x}": array for x, array in stored.weights(manifest).items() if x not in tied
    }
    return weights | {f"state.{name}": first[name] for name in manifest.stored_state}


def _cmake(name: str, sources: Sequence[str]) -> str:
    listed = "".join(f"\n  {each}" for each in sources)
    return f"""\
# Written by `ferrule to-c`. In your own project: add_subdirectory, and then link {name}.
cmake_minimum_required(VERSION 3.21)
project({name} C)
option(FERRULE_THREADS "Build the library's own pool of threads" ON)

add_library({name}{listed})
target_compile_features({name} PRIVATE c_std_11)
target_include_directories({name} PUBLIC "${{CMAKE_CURRENT_SOURCE_DIR}}")
set_target_properties({name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries({name} PUBLIC m)
if(NOT CMAKE_BUILD_TYPE)
  target_compile_options({name} PRIVATE -O2)
endif()
if(FERRULE_THREADS)
  find_package(Threads REQUIRED)
  target_link_libraries({name} PUBLIC Threads::Threads)
else()
  target_compile_definitions({name} PRIVATE FERRULE_NO_THREADS)
endif()

if(PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_executable({name}_test test/{name}_test.c)
  target_compile_features({name}_test PRIVATE c_std_11)
  target_link_libraries({name}_test {name})
  add_test(NAME vectors COMMAND {name}_test WORKING_DIRECTORY "${{CMAKE_CURRENT_SOURCE_DIR}}")
endif()
"""
