"""Faults that remain on vulkan, where IREE writes the kernels. Each asserts what is right."""

import itertools
import re
import subprocess

import numpy as np
import pytest

import ferrule as fr
from ferrule import nn
from ferrule.compiler.targets import flags
from ferrule.compiler.toolchain import compiler_path
from support import assert_same, normal


def open_fault(reason, raises=AssertionError):
    return pytest.mark.xfail(raises=raises, reason=reason, strict=True)


def floats(*values):
    return np.array(values, np.float32)


@open_fault("no operation is marked NoContraction, so the driver reassociates")
def test_sums_keep_their_order_on_vulkan(vulkan):
    found = fr.jit(lambda x, b: (x + b) - b, target=vulkan)(floats(2.3, 7.6), floats(1.5 * 2**23))
    assert_same(found, floats(2, 8))


def compiled_to(stage, function, *args, target):
    command = [compiler_path(), *flags(fr.Target(target)), f"--compile-to={stage}", "-"]
    text = fr.lower(function, *args, target=target)
    return subprocess.check_output(command, input=text, text=True)


@open_fault("IREE starts 131,072 workgroups along x")
def test_workgroup_counts_are_within_what_vulkan_promises():
    text = compiled_to("hal", lambda x: x + 1, fr.Spec((4096, 4096), "float32"), target="vulkan")
    (counts,) = re.findall(r"workgroups\(\[%c(\d+)\w*, %c(\d+)\w*, %c(\d+)\w*\]\)", text)
    assert max(map(int, counts)) <= 65_535


def capabilities(binary):
    """The numbers in the OpCapability instructions that open each SPIR-V module."""
    found = set()
    for module in binary.split(b"\x03\x02\x23\x07")[1:]:
        pairs = np.frombuffer(module, "<u4", 64)[4:].reshape(-1, 2).tolist()
        found |= {pair[1] for pair in itertools.takewhile(lambda p: p[0] == 0x0002_0011, pairs)}
    return found


SHADER, INT64, INT8 = 1, 11, 39


def test_the_capabilities_of_a_vulkan_module_can_be_read():
    binary = fr.jit(np.negative, target="vulkan").compile(np.arange(4))
    assert capabilities(binary) >= {SHADER, INT64}


@open_fault("indices are int64 and stored booleans int8, which Vulkan does not promise")
@pytest.mark.parametrize(
    ("function", "capability"),
    [
        (np.sin, INT64),
        (lambda x: x % x.T, INT64),
        (np.tril, INT64),
        (lambda x: np.linalg.solve(x, x), INT64),
        (nn.softmax, INT8),
    ],
    ids=["sin", "remainder", "tril", "solve", "softmax"],
)
def test_a_float32_program_needs_no_optional_integers_on_vulkan(function, capability):
    assert capability not in capabilities(fr.jit(function, target="vulkan").compile(normal(2, 2)))
