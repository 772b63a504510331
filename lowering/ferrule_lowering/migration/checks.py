"""Reads the status result of a text as separate checks, so that a rule can see each."""

from ferrule import errors
from ferrule.control.checks import Check, CheckStatus
from ferrule.ir import Program, Var
from ferrule.trace.builder import bind
from ferrule.transforms.rewrite import apply_rules
from ferrule.transforms.simplify import simplify
from ferrule_lowering.rules import on
from ferrule_lowering.stablehlo.read.operations import Module, Operation
from ferrule_lowering.stablehlo.read.parser import parse
from ferrule_lowering.stablehlo.read.programs import read_program
from ferrule_lowering.stablehlo.read.reader import Reader, reads

_CHECK = "ferrule.check"


def with_separate_checks(guide: Module) -> Program:
    """Reads `guide`, turning each `select` that records a failure in the status into a check."""
    module = parse(guide.text, guide.label)
    records = _records(module)
    for operation in records:
        operation.name = _CHECK
    program = read_program(module, "main", None)
    if len(records) == len(module.operation.get("ferrule.checks", ())):
        program = apply_rules(program, _drop_status)
    return simplify(program)


def _records(module: Module) -> set[Operation]:
    """Returns the selects that record failures, by tracing the status through control flow."""
    count, records = len(module.operation.get("ferrule.checks", ())), set()
    pending = module.functions["main"].body.operations[-1].operands[-1:] if count else []
    for status in pending:
        if (source := status.owner) is None:
            continue
        place, earlier = source.results.index(status), []
        if source.name == "stablehlo.select":
            number = source.operands[2].owner
            if number and number.name == "stablehlo.constant" and 0 < number.get("value") <= count:
                records.add(source)
                earlier = [source.operands[1]]
        elif source.name == "stablehlo.while":
            earlier = [source.operands[place], source.regions[1].operations[-1].operands[place]]
        elif source.name == "stablehlo.case":
            earlier = [region.operations[-1].operands[place] for region in source.regions]
        pending += [value for value in earlier if value not in pending]
    return records


@reads(_CHECK)
def _check(reader: Reader, operation: Operation, holds: Var, status: Var, number: Var) -> Var:
    source = operation.operands[2].owner
    assert source is not None
    check = reader.module.operation.get("ferrule.checks")[int(source.get("value")) - 1]
    bind(Check(errors.class_named(check["error"]), check["message"]), holds)
    return status


@on(CheckStatus)
def _drop_status(primitive: CheckStatus, status: Var) -> list[Var]:
    return []
