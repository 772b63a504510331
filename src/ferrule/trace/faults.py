"""Turns an unexpected exception inside Ferrule into an `InternalError`, with a reproducer."""

import dis
import functools
import importlib.metadata
import os
import platform
import re
import sys
import tempfile
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from ferrule.errors import FerruleError, InternalError
from ferrule.ir import Equation, Primitive, Program, Var
from ferrule.ir.printer import show
from ferrule.source import location_of
from ferrule.trace.builder import state
from ferrule.trace.tracer import Tracer

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OURS = "ferrule", "ferrule_lowering"
#: An exception raised in these libraries, or in the standard library, is blamed on their caller.
_TOOLS = "numpy", "ml_dtypes", "optree", "opt_einsum", "iree", "msgspec", "safetensors"
#: These modules see only validated programs, so a failure in them is never the user's mistake.
_INNER = re.compile(r"ferrule_lowering|ferrule\.transforms\.(jvp|simplify|split|transpose)$")
#: NumPy never raises these for a bad argument, so they indicate a bug in Ferrule.
_NEVER_MEANT = KeyError, AssertionError, NameError, StopIteration, NotImplementedError
_FROM_A_SEQUENCE = re.compile(r"(list|tuple) (assignment )?index out of range|pop from")


def reporting_faults(function: _Function) -> _Function:
    """Makes a public function, and any function it returns, raise `InternalError` on a bug."""

    @functools.wraps(function)
    def public(*args: Any, **kwargs: Any) -> Any:
        try:
            return _covered(function(*args, **kwargs))
        except Exception as error:
            if not _is_fault(error) or os.environ.get("FERRULE_BARE_FAULTS"):
                raise
            raise _report(error) from error

    return cast(_Function, public)


def _covered(result: Any) -> Any:
    if type(result) is tuple and any(map(_is_our_function, result)):
        return tuple(map(_covered, result))
    return reporting_faults(result) if _is_our_function(result) else result


def _is_our_function(value: Any) -> bool:
    is_function = type(value) is types.FunctionType
    return is_function and value.__globals__.get("__name__", "").startswith("ferrule.")


def _module(step: types.TracebackType) -> str:
    return str(step.tb_frame.f_globals.get("__name__"))


def _our_steps(error: BaseException) -> list[types.TracebackType]:
    """Returns Ferrule's traceback frames that come after the last frame of user code."""
    ours: list[types.TracebackType] = []
    step = error.__traceback__
    while step is not None:
        package = _module(step).partition(".")[0]
        if package in _OURS and step.tb_frame.f_code.co_name != "_call_user":
            ours.append(step)
        elif package not in _TOOLS and package not in sys.stdlib_module_names:
            ours.clear()
        step = step.tb_next
    return ours


def _is_fault(error: Exception) -> bool:
    if isinstance(error, FerruleError | MemoryError | OSError | ImportError | Warning):
        return False
    if not (steps := _our_steps(error)):
        return False
    last, code = steps[-1], steps[-1].tb_frame.f_code
    if _module(last).startswith("ferrule.testing"):  # its assertions fail on purpose
        return False
    if any(_INNER.match(_module(step)) for step in steps) and not _is_interpreting(steps):
        return True
    instruction = dis.opname[code.co_code[last.tb_lasti]]
    if instruction == "CALL_FUNCTION_EX":
        # `f(*args)`, where `f` is a library function that the user passed.
        return False
    if isinstance(error, _NEVER_MEANT):
        return True
    is_slip = isinstance(error, AttributeError) or _FROM_A_SEQUENCE.match(str(error))
    return bool(is_slip) and last.tb_next is None and instruction != "RAISE_VARARGS"


def _is_interpreting(steps: list[types.TracebackType]) -> bool:
    """Whether the error arose in the interpreter, where NumPy may reject the user's values."""
    return any(step.tb_frame.f_code.co_name == "evaluate" for step in steps)


def _report(error: Exception) -> InternalError:
    steps = _our_steps(error)
    try:
        path = Path(tempfile.mkdtemp(prefix="ferrule-"), "reproducer.txt")
        path.write_text("\n".join(_reproducer(error, steps)) + "\n", encoding="utf-8")
        hint = f"Please report it with {path}, which records types and operations but no values."
    except OSError as unsaved:
        hint = f"Please report it. A reproducer could not be saved: {unsaved}"
    equations = [x for x in _locals(steps) if isinstance(x, Equation) and x.location]
    return InternalError(
        f"{type(error).__name__} in {_module(steps[-1])}: this is Ferrule's fault, not yours",
        hint,
        location_of(error) or (equations[-1].location if equations else None),
    )


def _locals(steps: list[types.TracebackType]) -> list[Any]:
    return [value for step in steps for value in step.tb_frame.f_locals.values()]


def _reproducer(error: Exception, steps: list[types.TracebackType]) -> Iterator[str]:
    """Yields the report's lines, without the exception text or file paths, which may be private."""
    yield f"{type(error).__name__}, with Python {platform.python_version()} on {platform.machine()}"
    for name in ("ferrule", "numpy", "iree-base-runtime"):
        yield from (f"{name} {x.version}" for x in importlib.metadata.distributions(name=name))
    yield ""
    for step in steps:
        yield f"{_module(step)}:{step.tb_lineno} in {step.tb_frame.f_code.co_qualname}"
        for name, value in step.tb_frame.f_locals.items():
            if kind := _type_of(value):
                yield f"    {name}: {kind}"
    if program := _program(steps):
        yield f"\n{show(program, private=True)}"


def _program(steps: list[types.TracebackType]) -> Program | None:
    """Returns the outermost program in the failing frames, or else the trace so far."""
    if programs := [x for x in _locals(steps) if isinstance(x, Program)]:
        return programs[0]
    if state.builder is None:
        return None
    equations = state.builder.equations
    defined = {var for equation in equations for var in equation.results}
    inputs = {var: None for each in equations for var in each.operands if var not in defined}
    return Program(tuple(inputs), tuple(equations), ())


def _type_of(value: Any) -> str:
    if isinstance(value, Var | Tracer | np.ndarray | np.generic):
        return f"{value.dtype}[{','.join(map(str, value.shape))}]"
    if isinstance(value, Equation):
        return f"{value.primitive.name}({_type_of(value.operands)})"
    if isinstance(value, Primitive):
        return value.name
    if type(value) in (tuple, list):
        return ", ".join(filter(None, map(_type_of, value[:8])))
    return ""
