"""Ferrule's errors. Each also derives from the built-in class that NumPy would raise."""

import builtins as _builtins
import functools as _functools

from numpy import exceptions as _numpy_errors, linalg as _numpy_linalg

from ferrule.source import Location, user_location


class FerruleError(Exception):
    """The base of Ferrule's errors. It prints the message, the user's line and a hint."""

    def __init__(self, message: str, hint: str = "", location: Location | None = None) -> None:
        Exception.__init__(self, message)
        self.message = message
        self.hint = hint
        self.location = location or user_location()

    def __str__(self) -> str:
        return "\n  ".join(str(part) for part in (self.message, self.location, self.hint) if part)


class ShapeError(FerruleError, ValueError):
    """Shapes are incompatible, or two arrays that must have the same type do not."""


class AxisError(ShapeError, _numpy_errors.AxisError):
    """An axis is outside an array's rank."""


class DTypeError(FerruleError, TypeError):
    """An operation does not take this dtype, or a value is not an array."""


class StructureError(FerruleError, TypeError, ValueError):
    """A nest, or the arguments of a call, have the wrong structure."""


class ArgumentError(FerruleError, ValueError):
    """An argument has an invalid value."""


class IndexingError(FerruleError, IndexError):
    """An index is out of range or malformed."""


class RangeError(FerruleError, OverflowError):
    """A Python integer does not fit the dtype that it is converted to."""


class DivisionError(FerruleError, ZeroDivisionError):
    """A divisor is zero, such as the sum of the weights of an average."""


class FloatError(FerruleError, FloatingPointError):
    """An operation made a NaN or an infinity where `np.errstate` says "raise"."""


class LinAlgError(FerruleError, _numpy_linalg.LinAlgError):
    """A matrix is singular or not positive definite, or an iteration did not converge."""


class MatrixShapeError(ShapeError, LinAlgError):
    """An array is not a matrix, or is not square."""


class ReadOnlyError(FerruleError, ValueError):
    """Traced code wrote to an array that it does not own."""


class TraceError(FerruleError, TypeError):
    """Code cannot be traced, as when it needs the concrete value of a traced array."""


class UnsupportedError(FerruleError, TypeError, NotImplementedError):
    """Ferrule cannot trace, transform or lower an operation or a value."""


class CheckError(FerruleError, ValueError):
    """A `check` failed, or an `iterate` ran out of steps."""


class DerivativeError(CheckError):
    """A derivative does not exist at this point, or cannot be computed there."""


class RuleError(FerruleError, TypeError, ValueError):
    """A custom rule, a pass or foreign code returned the wrong structure, shape or dtype."""


class TargetError(FerruleError, ValueError, RuntimeError):
    """A target is unknown, cannot run here, or lacks what a program needs."""


class CompileError(FerruleError, RuntimeError):
    """IREE's compiler failed, crashed or ran out of time."""


class ExecutionError(FerruleError, RuntimeError):
    """IREE's runtime failed during a call."""


class AllocationError(ExecutionError, MemoryError):
    """A device is out of memory."""


class DonatedError(FerruleError, ValueError, RuntimeError):
    """An array was used after it was donated to a call."""


class ExchangeError(FerruleError, BufferError, TypeError, ValueError):
    """An array cannot pass to or from another library, or not without a copy."""


class BundleError(FerruleError, ValueError, RuntimeError):
    """A bundle, or a file of arrays, is missing, damaged or too new, or cannot be written."""


class ParseError(FerruleError, ValueError):
    """StableHLO is invalid, truncated or exceeds a limit of the parser."""


class VerificationError(FerruleError, RuntimeError):
    """A program is malformed."""


class InternalError(FerruleError, RuntimeError):
    """Ferrule has a bug. The original exception is the `__cause__`."""


def class_named(name: str) -> type[FerruleError]:
    """Returns the error class that a stored check names, or `CheckError` for an unknown name."""
    if name in globals() or not name.startswith("Raised"):
        return globals().get(name, CheckError) if name.endswith("Error") else CheckError
    kind = vars(_builtins).get(name.removeprefix("Raised"))
    return raised(kind) if isinstance(kind, type) and issubclass(kind, Exception) else CheckError


def raised(kind: type[BaseException]) -> type[FerruleError]:
    """Returns the class for a `raise` under `script`: a `CheckError` with a built-in base."""
    base = next(each for each in kind.__mro__ if each.__module__ == "builtins")
    is_usual = issubclass(CheckError, base) or not issubclass(base, Exception)
    return CheckError if is_usual else _raised(base.__name__)


@_functools.cache
def _raised(name: str) -> type[FerruleError]:
    members = {"__module__": __name__, "__reduce__": _reduced}
    try:
        return type(f"Raised{name}", (CheckError, vars(_builtins)[name]), members)
    except TypeError:  # Python cannot derive a class from both
        return CheckError


def _reduced(error: FerruleError) -> tuple[object, ...]:
    """Pickles an error of a generated class, which pickle cannot look up by name."""
    return _rebuilt, (type(error).__name__, error.message), vars(error)


def _rebuilt(name: str, message: str) -> FerruleError:
    return class_named(name)(message)
