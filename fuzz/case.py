"""A generated program, as Python source."""

import contextlib
import functools
import re
import textwrap
import warnings
from dataclasses import dataclass, replace

import ml_dtypes
import numpy as np

import ferrule as fr
from fuzz.values import MOST_SPELLED_OUT, draw, literal

NAMES = {"np": np, "fr": fr, "ml_dtypes": ml_dtypes, "draw": draw}
_IMPORTS = "import ml_dtypes, numpy as np, ferrule as fr\nfrom fuzz.values import draw\n"


@contextlib.contextmanager
def quietly():
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield


def read_only(x):
    if isinstance(x, np.ndarray):
        x = x.view()
        x.flags.writeable = False
    return x


def crashes_numpy(text, arrays):
    """ml_dtypes 0.6 warns of a division by 0 without the GIL, which a long loop has let go."""
    divides = re.search(r"%|//|remainder|floor_divide|divmod", text)
    is_packed = re.search(r"int[14]\b", " ".join([text, *(str(x.dtype) for x in arrays)]))
    return bool(divides and is_packed) and any(x.size > 100 for x in arrays)


def evaluated(text):
    with quietly():
        return read_only(eval(text, dict(NAMES)))


@dataclass(frozen=True, eq=False)
class Case:
    seed: int
    #: The text of each argument's value, by its name.
    arguments: dict
    body: str
    #: The size that is a `Dim` wherever an argument has it, its bounds, and a second value for it.
    symbolic: tuple | None = None
    donates: bool = False
    #: Whether it is smooth at its own arguments, so that its derivatives can be checked there.
    is_smooth: bool = False

    #: How many of its first arguments are a bundle's state.
    state_count = 0

    @property
    def file(self):
        return f"seed_{self.seed}.py"

    @property
    def source(self):
        return f"def f({', '.join(self.arguments)}):\n{textwrap.indent(self.body, '    ')}\n"

    def function(self, **names):
        scope = NAMES | names
        exec(compile(self.source, self.file, "exec"), scope)
        return scope["f"]

    @functools.cached_property
    def values(self):
        return [evaluated(text) for text in self.arguments.values()]

    @functools.cached_property
    def calls(self):
        """The arguments of each call that one compiled function must serve."""
        if not self.symbolic:
            return [self.values]
        return [self.values, self.resized(self.symbolic[0], self.symbolic[2]).values]

    @property
    def specs(self):
        if not self.symbolic:
            return self.values
        size, bounds, _ = self.symbolic
        dim = fr.Dim("n", *bounds)
        return [
            fr.Spec([dim if n == size else n for n in np.shape(x)], np.asarray(x).dtype)
            for x in self.values
        ]

    def resized(self, old, new):
        def text(given, x):
            shape = tuple(new if n == old else n for n in np.shape(x))
            return given if shape == np.shape(x) else f"np.resize({given}, {shape})"

        texts = map(text, self.arguments.values(), self.values)
        symbolic = self.symbolic
        if symbolic and symbolic[0] == old:
            symbolic = new, *symbolic[1:]
        arguments = dict(zip(self.arguments, texts, strict=True))
        return replace(self, arguments=arguments, symbolic=symbolic)

    def without_unused(self):
        used = set(re.findall(r"\w+", self.body))
        return replace(self, arguments={k: v for k, v in self.arguments.items() if k in used})

    def script(self, target=None):
        """Lines that run, and print what the plain function and Ferrule give."""
        lines = [_IMPORTS, self.source]
        for (name, text), x in zip(self.arguments.items(), self.values, strict=True):
            is_small = isinstance(x, np.ndarray) and x.size <= MOST_SPELLED_OUT
            lines.append(f"{name} = {literal(x) if is_small else text}")
        lines.append(f"args = [{', '.join(self.arguments)}]")
        specs, calls = "args", "[args]"
        if self.symbolic:
            size, bounds, other = self.symbolic
            lines.append(f"sized = lambda x, n: [n if k == {size} else k for k in x.shape]")
            specs = f"[fr.Spec(sized(x, fr.Dim('n', *{bounds})), x.dtype) for x in args]"
            calls = f"[args, [np.resize(x, sized(x, {other})) for x in args]]"
        lines.append(f"run = fr.program(f, *{specs})")
        if target is not None:
            where = f"fr.Target({target.name!r}, kernels={target.kernels})"
            if self.symbolic:
                lines.append(f"fr.export(f, *{specs}, path='f.ferrule', targets={where})")
                lines.append("run = fr.load('f.ferrule').main")
            else:
                donated = tuple(range(len(self.arguments) * self.donates))
                lines[-1] = f"run = fr.jit(f, target={where}, donate_argnums={donated})"
        lines.append(f"for call in {calls}:\n    print(f(*call), run(*call), sep='\\n')")
        return "\n".join(lines)
