"""Writes a program one statement at a time. NumPy runs each, which gives the types for the next."""

import itertools
import random
import re
import textwrap
from dataclasses import replace

import numpy as np

import ferrule as fr
from ferrule import dims, dtypes, layout
from fuzz import aimed, plain, templates
from fuzz.case import NAMES, Case, crashes_numpy, evaluated, quietly, read_only
from fuzz.fields import Fields, Unfit, Variable, random_shape
from fuzz.values import DTYPES, STYLES, drawn_text, dtype_text, weighted

_MOST_ELEMENTS, _DEEPEST = 2**20, 3
_STATEMENTS = {1: 5, 2: 8, 3: 5, 4: 2, 6: 0.7, 10: 0.15}
_GROUPS = templates.EXPRESSIONS, templates.WRITES, templates.CONTROL
#: NumPy refuses a statement with one of these.
_REFUSALS = (
    Unfit,
    plain.NoMeaning,
    MemoryError,
    TypeError,
    ValueError,
    LookupError,
    ArithmeticError,
    AttributeError,
)


class Scope:
    """The body of a function. What it captures from outer ones is read-only."""

    def __init__(self, rng, outer=None, styles=STYLES):
        self.rng, self.outer, self.lines = rng, outer, []
        self.styles = outer.styles if outer else styles
        self.depth = outer.depth + 1 if outer else 0
        self.arguments = outer.arguments if outer else {}
        self.numbers = outer.numbers if outer else itertools.count()
        self.names = (
            {name: read_only(x) for name, x in outer.names.items()}
            if outer
            else NAMES | {"fr": plain, "totals": plain.Total()}
        )
        #: The variables that statements work on, and those whose last value nothing has read.
        self.own, self.unread = [], []

    def body(self, results):
        """The lines of the whole program."""
        total = ["totals = fr.Total()"] * any("totals" in line for line in self.lines)
        return [*total, *self.lines, f"return [{', '.join(results)}]"]

    def evaluate(self, text):
        return eval(text, self.names)

    def variables(self):
        inherited = self.outer.variables() if self.outer else []
        return inherited + [Variable(name, self.names[name]) for name in self.own]

    def scalar(self, text):
        name, value, scope = f"a{next(self.numbers)}", evaluated(text), self
        self.arguments[name] = text
        while scope:
            scope.names[name], scope = value, scope.outer
        return Variable(name, value)

    def argument(self, shape, dtype, style=None):
        style = weighted(self.rng, self.styles) if style is None else style
        return self.scalar(drawn_text(style, tuple(shape), dtype, self.rng.randrange(1000)))

    def _run(self, line):
        if crashes_numpy(line, self.variables()):
            raise Unfit
        exec(line, self.names)
        self.lines.append(line)
        read = set(re.findall(r"\w+", line))
        self.unread = [name for name in self.unread if name not in read]

    def _define(self, text):
        self._run(f"{(name := f'v{next(self.numbers)}')} = {text}")
        self.own.append(name)
        self.unread.append(name)
        return Variable(name, self.names[name])

    def _subject(self):
        if not self.own:
            x = self.argument(random_shape(self.rng), weighted(self.rng, DTYPES))
            self.own.append(x.name)
        name = self.own[-1] if self.rng.random() < 0.8 else self.rng.choice(self.own)
        return Variable(name, self.names[name])

    def add_statement(self, accepts=lambda result: True, chosen=None):
        for _ in range(6):
            groups = _GROUPS[: 2 + (self.depth < _DEEPEST)]
            group = self.rng.choices(groups, [sum(each.values()) for each in groups])[0]
            group, template = (None, chosen) if chosen else (group, weighted(self.rng, group))
            for _ in range(3 if self.own else 10):
                before = list(self.lines), list(self.own), list(self.unread)
                try:
                    x = self._subject()
                    if x.size > 1000 and not chosen and self.rng.random() < 0.4:
                        group, template = None, weighted(self.rng, templates.FOR_LARGE)
                    write = self._write if group is templates.WRITES else self._compute
                    if accepts(write(template, x)):
                        return
                except _REFUSALS:
                    pass
                self.lines, self.own, self.unread = before

    def _compute(self, template, x):
        is_long = x.size > 20_000 or (x.size > 1000 and max(x.shape) > 300)
        if is_long and re.search(
            r"outer|kron|meshgrid|cov|eye|mT|\.T\)|dot|einsum|many|lambda s: s", template
        ):
            raise Unfit  # it would be square
        if is_long and x.ndim == 1 and re.search("tri|diag", template):
            raise Unfit
        text = Fields(self, x).filled(template)
        if re.search(r"reshape|ravel", text) and not _is_in_c_order(x.value):
            raise Unfit  # whether that is a view may differ from NumPy
        result = self._define(text)
        if not isinstance(result.value, np.ndarray | np.generic) or result.size > _MOST_ELEMENTS:
            raise Unfit
        dtypes.canonical(result.dtype)
        self._require_numpys_rules(text, result)
        return result

    def _require_numpys_rules(self, text, result):
        """ml_dtypes promotes bfloat16 in its own way, so that only meets itself, or a cast."""
        operands = [self.names[name] for name in re.findall(r"\b[avp]\d+\b", text)]
        found = {np.asarray(x).dtype for x in operands} - {dtypes.BOOL}
        if dtypes.BFLOAT16 in found or "bfloat16" in text:
            is_cast = re.fullmatch(r"\w+\.(astype|view)\([\w.]+\)", text)
            is_kept = result.dtype in (dtypes.BFLOAT16, dtypes.BOOL) and len(found) == 1
            if not (is_cast or is_kept or "arg" in text):
                raise Unfit

    def _write(self, template, x):
        if not (isinstance(x.value, np.ndarray) and x.flags.writeable):
            x = self._define(f"np.array({x}, like={x})" if not x.ndim else f"{x}.copy()")
        self._run(text := Fields(self, x).filled(template))
        self._require_numpys_rules(text, x)
        seeing = [name for name in self.own if np.may_share_memory(self.names[name], x.value)]
        self.unread = list(dict.fromkeys([*self.unread, *seeing[:2], x.name]))
        self.own.append(self.rng.choice(seeing or [x.name]))
        return x

    def _function(self, parameters, finish, accepts=lambda result: True):
        """Writes a function. `finish` gives the text that it returns, from its last variable."""
        inner = Scope(self.rng, self)
        names = [f"p{next(self.numbers)}" for _ in parameters]
        inner.names |= zip(names, map(read_only, parameters), strict=True)
        inner.own += names
        if len(names) > 1:
            first, second = self.rng.sample(names, 2)
            inner._define(f"{first} {self.rng.choice('+*')} {second}")
        for _ in range(weighted(self.rng, {1: 6, 2: 3, 3: 0.5}) - 1):
            inner.add_statement()
        inner.add_statement(accepts)
        last = Variable(inner.own[-1], inner.names[inner.own[-1]])
        body = "\n".join([*inner.lines, f"return {finish(last, *names)}"])
        name = f"g{next(self.numbers)}"
        self._run(f"def {name}({', '.join(names)}):\n{textwrap.indent(body, '    ')}")
        return name

    def function(self, x):
        return self._function([x.value], lambda y, *_: y)

    def smooth(self, x):
        def finish(y, _):
            if not dtypes.is_float(y.dtype):
                raise Unfit
            return y

        return self._function([x.value], finish, lambda y: dtypes.is_float(y.dtype))

    def keeping(self, x):
        return self._function([x.value], lambda y, own: _fitted(y, x, own), _shaped_like(x))

    def counted(self, x):
        parameters = [np.int64(1), x.value]
        return self._function(parameters, lambda y, _, own: _fitted(y, x, own), _shaped_like(x))

    def step(self, x, stack):
        def finish(y, carry, _):
            return f"{_fitted(y, x, carry)}, {self.rng.choice([y, carry])}"

        if stack.shape[0] > 300:
            raise Unfit  # the interpreter is slow
        return self._function([x.value, stack.row.value], finish, _shaped_like(x))


def _is_in_c_order(x):
    while isinstance(x.base, np.ndarray):
        x = x.base
    return x.flags.c_contiguous


def _shaped_like(x):
    return lambda y: y.shape == x.shape


def _fitted(y, like, name):
    """`y` with the type of a carry."""
    text = y.name if y.shape == like.shape else f"np.broadcast_to(np.sum({y}), {name}.shape)"
    is_same = text == y.name and y.dtype == like.dtype
    return text if is_same else f"{text}.astype({dtype_text(like.dtype)})"


def generate(seed, aim=None, symbolic_share=0.12):
    """With the name of a legalization to `aim` at, the program has its statement, if that fits."""
    rng = random.Random(seed)
    scope, count = Scope(rng), weighted(rng, _STATEMENTS)
    with quietly():
        if aim:
            scope.add_statement(chosen=aimed.AIMED[aim])
            count -= 1
        while count > 0 or not scope.unread:
            scope.add_statement()
            count -= 1
    results = scope.unread
    if rng.random() < 0.1:  # an earlier value must outlive what is done to it
        results = list(dict.fromkeys([*results, rng.choice(scope.own)]))
    case = Case(seed, scope.arguments, "\n".join(scope.body(results)), donates=rng.random() < 0.15)
    case = case.without_unused()
    if rng.random() < 0.1:
        case = _with_wild_indices(case)
    is_symbolic = rng.random() < symbolic_share or aim in aimed.SYMBOLIC
    return with_symbolic_size(rng, case) if is_symbolic else case


def _with_wild_indices(case):
    def wild(text):
        return re.sub(r"^draw\((\d+)", lambda found: f"draw({2 * int(found[1]) + 1}", text)

    return replace(case, arguments={name: wild(text) for name, text in case.arguments.items()})


def with_symbolic_size(rng, case, allows_huge=True):
    if not all(isinstance(x, np.ndarray) for x in case.values):
        return case
    unpacked = (x.shape[:-1] if layout.per_byte(x.dtype) > 1 else x.shape for x in case.values)
    if not (sizes := sorted({n for shape in unpacked for n in shape if n > 1})):
        return case
    size = rng.choice(sizes)
    least = rng.choice([0, 1, 1, 2, size])
    others = [least, least, size + 1, 2 * size + 3]
    if allows_huge and all(x.size <= 4 * size and x.shape.count(size) < 2 for x in case.values):
        slow = r"scan|vmap|jac|attention|eye|tri|diag|outer|@|dot|inn|cov|ein|None, :\]|\.m?T"
        is_linear = not re.search(slow, case.body)
        others += [70_001] * is_linear
    other = rng.choice(others)
    bounds = least, rng.choice([None, max(size, other, 64)])
    case = replace(case, symbolic=(size, bounds, other), donates=False)
    return replace(case, symbolic=(size, bounds, size + 1)) if _is_huge(case) else case


def _is_huge(case):
    """Whether an array would take gigabytes at the second size."""
    size, _, other = case.symbolic
    if other < 2**16:
        return False
    specs = replace(case, symbolic=(size, (other, other + 1), other)).specs
    try:
        with quietly():
            equations = fr.program(case.function(), *specs).walk()
    except Exception:
        return False  # the campaign reports this
    return any(dims.bounds(x.spec.size)[0] > 2**30 for each in equations for x in each.results)
