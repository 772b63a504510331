"""Builds and runs C programs that use Ferrule's libraries."""

import os
import shutil
import subprocess

import pytest

import ferrule as fr
from support import alone

STRICT = ["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror"]
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
PRELUDE = """
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define FAILS(status, text, call) assert((call) == status && strstr(MESSAGE, text))
"""


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {tool}")


def library(exporter, folder, name="own", **options):
    exporter.save(folder / f"{name}.ferrule", alone("cpu"))
    fr.to_c(folder / f"{name}.ferrule", folder / name, name=name, **options)
    return folder / name


def run(command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:]
    return done.stdout + done.stderr


def build(main, *folders, flags=SANITIZED, compiler="cc"):
    """`main` is a file, or the text of one. Neither the compiler nor the linker may warn."""
    if isinstance(main, str):
        (path := folders[0].parent / "main.c").write_text(PRELUDE + main)
        main = path
    own = [x for each in folders for x in (f"-I{each}", *each.glob("*.c"), *each.glob("*.o"))]
    program = folders[0].parent / "program"
    assert run([compiler, *STRICT, *flags, main, *own, "-lm", "-o", program]) == ""
    return program


def assert_passes_its_vectors(folder, **options):
    output = run([build(next(folder.glob("test/*.c")), folder, **options)], folder)
    assert output.count("passed") >= len(list(folder.glob("test/*.bin"))) > 0
