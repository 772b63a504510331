"""Writes a region as the program of one row, and finds where each row's inputs lie."""

from collections.abc import Iterable
from typing import cast

from ferrule.dims import Size
from ferrule.ir import Constant, Equation, Primitive, Program, Var
from ferrule.ops.shape import Broadcast
from ferrule.spec import Spec
from ferrule_lowering.kernels.views import RowView, View, dense, row_view, views_of
from ferrule_lowering.schedule.regions import Dataflow, Region
from ferrule_lowering.schedule.row_forms import leading_axes


class RowBody:
    def __init__(self, flow: Dataflow, region: Region) -> None:
        self._flow, self._rows, self._members = flow, region.rows, set(region.members)
        #: The whole arrays that are read, and the view of them that each input of the row's
        # program is.
        self.operands: dict[Var, int] = {}
        self.inputs: dict[tuple[RowView, Spec], Var] = {}
        self._equations: list[Equation] = []
        self._values: dict[Var, Var] = {}
        for place in region.members:
            self._append(place)

    def program(self, outputs: Iterable[Var]) -> Program:
        rows = tuple(map(self._row, outputs))
        return Program(tuple(self.inputs.values()), tuple(self._equations), rows)

    @property
    def views(self) -> tuple[RowView, ...]:
        return tuple(view for view, _ in self.inputs)

    def _emit(self, primitive: Primitive, operands: Iterable[Var], like: Equation) -> Var:
        operands = tuple(operands)
        result = Var(primitive.infer(*(operand.spec for operand in operands)))
        self._equations.append(Equation(primitive, operands, (result,), like.location))
        return result

    def _append(self, place: int) -> Var:
        equation, form = self._flow.equations[place], self._flow.form(place, self._rows)
        assert form is not None
        operands = [
            self._input(dense(x), 1) if position in form.shared else self._row(x)
            for position, x in enumerate(equation.operands)
        ]
        self._values[equation.results[0]] = result = self._emit(form.primitive, operands, equation)
        return result

    def _row(self, x: Var) -> Var:
        if x not in self._values:
            self._values[x] = self._new_row(x)
        return self._values[x]

    def _new_row(self, x: Var) -> Var:
        flow, leading = self._flow, cast(int, leading_axes(x.shape, self._rows))
        view = next(each for each in views_of(x, flow.source) if each.is_strided(leading))
        root = flow.root(x)
        source, shape = flow.source(root), x.shape[leading:]
        if source and isinstance(source.primitive, Constant) and not root.ndim:
            return self._emit(
                Broadcast(shape, ()), [self._emit(source.primitive, [], source)], source
            )
        is_inside = flow.places.get(root) in self._members
        if is_inside or (view.base is not root and self._has_form(x)):
            return self._append(flow.places[x])  # any copy is then of one row only
        return self._input(view, self._rows)

    def _has_form(self, x: Var) -> bool:
        form = self._flow.form(self._flow.places[x], self._rows)
        return form is not None and not form.shared

    def _input(self, view: View, rows: Size) -> Var:
        count = cast(int, leading_axes(view.shape, rows))
        place = row_view(view, self.operands.setdefault(view.base, len(self.operands)), count)
        spec = Spec(view.shape[count:], view.base.dtype)
        return self.inputs.setdefault((place, spec), Var(spec))
