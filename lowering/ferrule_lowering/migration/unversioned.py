"""Makes Ferrule's unversioned text comparable with versioned text.

Unversioned text is ambiguous: `log10(x)` and `log(x) / log(10)` were written alike. So the
versioned text guides the migration. It is rewritten in the old form, and if that matches the
unversioned graph, both texts are of the same function. Two versioned texts are never migrated.
"""

from collections.abc import Callable, Sequence

from ferrule.errors import FerruleError
from ferrule.ir import Equation, Program, Var
from ferrule.trace.builder import Rule
from ferrule.transforms.rewrite import apply_rules
from ferrule.transforms.simplify import simplify
from ferrule_lowering.decompose.guards import guard_integer_division
from ferrule_lowering.migration.checks import with_separate_checks
from ferrule_lowering.migration.entries import FORMER_TRACES
from ferrule_lowering.migration.writing import former_text
from ferrule_lowering.stablehlo.read.operations import Module
from ferrule_lowering.stablehlo.read.parser import parse
from ferrule_lowering.stablehlo.read.programs import read_program
from ferrule_lowering.stablehlo.write.syntax import FULL_PRECISION

_PRODUCTS = "stablehlo.dot_general", "stablehlo.convolution"


def migrate(unversioned: Module, guide: Module, distance: Callable[[Module], int]) -> Module:
    """Updates `unversioned` in place, and gives the form of `guide` that is nearest to it.

    `distance` is 0 for a form that is the same as `unversioned`.
    """
    if not ("main" in guide.functions and _is_ferrules(unversioned)):
        return guide
    _add_what_is_implied(unversioned, guide)
    nearest, least = guide, distance(guide)
    if not least or _public(guide) != ["main"]:
        return guide
    try:
        program = read_program(guide, "main", None)
        has_checks = "ferrule.checks" in guide.operation.attributes
        separated = with_separate_checks(guide) if has_checks else program
    except FerruleError:  # Ferrule did not write this, so it has no former form
        return guide
    rules = [rule for rule in FORMER_TRACES if _applies(rule, separated)]
    # Try all the rules, then drop each in turn. A rule stays dropped if that reduces the distance.
    best = None
    for dropped in [None, *rules]:
        kept = [rule for rule in rules if rule is not dropped]
        former = _former(separated if kept else program, kept, guide)
        found = distance(former)
        if best is None or found < best:
            rules, best = kept, found
        if found < least:
            nearest, least = former, found
        if not least:
            break
    return nearest


def _is_ferrules(module: Module) -> bool:
    main = module.functions.get("main")
    return main is not None and all(
        {"ferrule.name", "ferrule.constant"} & port.attributes.keys()
        for port in (*main.parameters, *main.results)
    )


def _public(module: Module) -> list[str]:
    functions = module.functions.items()
    return [name for name, each in functions if each.operation.get("sym_visibility") != "private"]


def _add_what_is_implied(module: Module, guide: Module) -> None:
    """Adds what unversioned text left implicit: the version, and full precision for products."""
    version = guide.operation.attributes["ferrule.version"]
    additions = [(module.operation, "ferrule.version", version)]
    additions += [
        (operation, "precision_config", FULL_PRECISION)
        for function in module.functions.values()
        for operation in function.body.walk()
        if operation.name in _PRODUCTS
    ]
    for operation, key, value in additions:
        operation.attributes = dict(sorted({key: value, **operation.attributes}.items()))


def _applies(rule: Rule, program: Program) -> bool:
    answers = []

    def watched(equation: Equation, operands: Sequence[Var]) -> Sequence[Var] | None:
        answers.append(rule(equation, operands))
        return answers[-1]

    apply_rules(program, watched)
    return any(answer is not None for answer in answers)


def _former(program: Program, rules: Sequence[Rule], guide: Module) -> Module:
    signature = program.signature
    assert signature is not None
    for rule in rules:
        program = apply_rules(program, rule)
    if rules:
        program = apply_rules(simplify(program), guard_integer_division)
    former = parse(former_text(program, signature), guide.label)
    # Copy the guide's module attributes, which the reader ignored but the comparison needs. The
    # checks are not copied, because a rule may have dropped some.
    others = {key: x for key, x in guide.operation.attributes.items() if key != "ferrule.checks"}
    former.operation.attributes = dict(sorted((former.operation.attributes | others).items()))
    return former
