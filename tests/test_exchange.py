"""Arrays that come from other libraries, or go to them."""

import numpy as np
import pytest

import ferrule as fr
from ferrule.errors import ExchangeError, UnsupportedError
from support import assert_same

BYTES = np.uint8([0, 1, 2, 128, 255])
MASK, ONES = BYTES.view(bool), np.int64([0, 1, 1, 1, 1])
NARROW = ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e8m0fnu"]


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_any_byte_but_zero_is_true_whichever_way_it_comes_in(target):
    long = np.tile(BYTES, 20).view(bool)

    def count(*masks):
        called = fr.callback(lambda: MASK, fr.Spec(5, "bool"))
        return [np.where(m, 1, 0) for m in (*masks, called, masks[0] & MASK)], masks[0][1] & long

    strided = np.repeat(BYTES, 2).view(bool)[::2]
    expected = [ONES] * 6, np.tile(ONES, 20) == 1
    compiled, placed = fr.jit(count, target=target), fr.device_put(MASK, target)
    for foreign in (OnlyDLPack(MASK), MASK, MASK):  # the last call takes the shortcut
        assert_same(compiled(MASK, strided, placed, foreign), expected)
    assert_same(fr.program(count, *[MASK] * 4)(*[MASK] * 4), expected)
    assert BYTES.tolist() == [0, 1, 2, 128, 255]


def test_a_trace_cannot_make_such_a_byte():
    with pytest.raises(UnsupportedError, match="between booleans and numbers"):
        fr.program(lambda x: x.view(bool), BYTES)


@pytest.mark.parametrize("dtype", NARROW)
def test_narrow_floats_pass_to_jax_and_back(dtype, target):
    jnp = pytest.importorskip("jax.numpy")
    values = np.float32([[0.5, 2, 4], [8, 1, 0.25]]).astype(dtype)
    array = fr.device_put(OnlyDLPack(jnp.asarray(values)), target)
    assert_same([array, jnp.from_dlpack(array)], [values, values])


@pytest.mark.parametrize("dtype", NARROW)
def test_narrow_floats_pass_in_a_versioned_capsule_and_past_an_array_method_that_refuses(dtype):
    class LikeTorch(OnlyDLPack):
        def __array__(self, *args, **kwargs):
            raise TypeError("Got unsupported ScalarType")

    values = np.float32([0.5, 2, 4]).astype(dtype)
    assert_same(fr.device_put(LikeTorch(fr.device_put(values))), values)


def test_elements_of_under_a_byte_are_refused_by_name():
    jnp = pytest.importorskip("jax.numpy")
    for dtype in ("int4", "uint1", "float4_e2m1fn"):
        with pytest.raises(ExchangeError, match=f"cannot carry {dtype}"):
            np.from_dlpack(fr.device_put(np.ones(4, dtype)))
    for dtype in ("int4", "float4_e2m1fn", "float8_e3m4"):
        with pytest.raises(ExchangeError, match="cannot bring in"):
            fr.device_put(OnlyDLPack(jnp.asarray(np.ones(4, dtype))))


def test_a_copy_that_is_forbidden_is_not_made(target):
    array = fr.device_put(ONES, target)
    for read, kind in (np.asarray, ValueError), (np.from_dlpack, BufferError):
        if target == "cpu":
            assert np.shares_memory(read(array, copy=False), np.asarray(array))
        else:
            with pytest.raises(kind, match=f"without a copy, as it is on {target}"):
                read(array, copy=False)
        copy = read(array, copy=True)
        assert copy.flags.writeable and not np.shares_memory(copy, np.asarray(array))
    with pytest.raises(ValueError, match="without a copy"):
        np.asarray(fr.device_put(np.ones(4, "int4"), target), copy=False)
    with pytest.raises(ValueError, match="copy"):
        np.asarray(array, np.float32, copy=False)
