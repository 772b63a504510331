"""Switches off each legalization in turn, to see whether generated programs then go wrong."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple
from unittest import mock

import ferrule as fr
from ferrule.trace.builder import producer
from ferrule_lowering import pipeline
from ferrule_lowering.iree import arguments
from ferrule_lowering.iree.arguments import Reuse
from ferrule_lowering.passes import Rewrite
from fuzz.aimed import AIMED
from fuzz.batches import verdicts_on
from fuzz.campaign import Fault, traced
from fuzz.chains import generate_chain
from fuzz.generator import generate
from fuzz.oracle import VERDICTS

#: For each legalization and target, modules of so many programs are compiled, until one fails.
BATCHES = 6, 24
_AIMED_SEEDS = 100
_PACKAGES = (
    "ferrule_lowering.decompose",
    "ferrule_lowering.iree",
    "ferrule_lowering.schedule.fences",
)
#: It follows the table, as it also decides which donated memory is reused.
_PROTECT_ARGUMENTS = "arguments.protect_arguments"


class Finding(NamedTuple):
    name: str
    #: For each target, how many programs were compiled without the legalization.
    tried: dict
    fault: Fault | None

    def __str__(self):
        tried = ", ".join(f"{n} on {target}" for target, n in self.tried.items()) or "none"
        if not self.fault:
            return f"{self.name}: not found (tried {tried})"
        case, target, complaint = self.fault
        what = complaint.splitlines()[0][:100]
        return f"{self.name}: found by seed {case.seed} on {target.name} (tried {tried}): {what}"


def names():
    """Every rewrite in the table that is there for right results, and not to form our kernels."""
    rewrites = (each for row in pipeline.PASSES for each in row.rewrites)
    listed = (each.name for each in rewrites if each.module.startswith(_PACKAGES))
    return [*dict.fromkeys(listed), _PROTECT_ARGUMENTS]


def _with_rewrites(change):
    """Patches the table. `change` takes a row's rewrites, and gives new ones."""
    table = tuple(replace(row, rewrites=change(row.rewrites)) for row in pipeline.PASSES)
    return mock.patch.object(pipeline, "PASSES", table)


def switched_off(name):
    if name == _PROTECT_ARGUMENTS:
        return mock.patch.object(arguments, "protect_arguments", lambda x, _: (x, Reuse({}, {})))
    return _with_rewrites(lambda rewrites: [each for each in rewrites if each.name != name])


@dataclass(frozen=True)
class _Watched(Rewrite):
    #: The names of the rewrites that have changed something.
    acted: set

    def prepared(self, **context):
        function = super().prepared(**context)

        def rule(equation, operands):
            results = function(equation, operands)
            source = producer(results[0]) if results else None
            is_same = source and source.primitive == equation.primitive
            if results and not (is_same and list(source.operands) == list(operands)):
                self.acted.add(self.name)
            return results

        def whole(program):
            result = function(program)
            if len(result.equations) != len(program.equations):
                self.acted.add(self.name)
            return result

        return rule if self.is_rule else whole


def _acting_on(oracle, target, candidates):
    acted, protect = set(), arguments.protect_arguments

    def protecting(program, donated):
        result = protect(program, donated)
        if len(result[0].equations) != len(program.equations):
            acted.add(_PROTECT_ARGUMENTS)
        return result

    def watched(rewrites):
        return [_Watched(x.function, acted) if x.name in candidates else x for x in rewrites]

    with _with_rewrites(watched), mock.patch.object(arguments, "protect_arguments", protecting):
        fr.lower(oracle.program, target=target)
    return [name for name in candidates if name in acted]


def _first_fault(name, target, oracles):
    """One that comes from switching it off: with the legalization, the program must be right."""
    with switched_off(name):
        verdicts = verdicts_on(target, oracles, first_only=True)
    for oracle, verdict in zip(oracles, verdicts, strict=True):
        if verdict not in (*VERDICTS, None) and verdicts_on(target, [oracle])[0] in VERDICTS:
            return Fault(oracle.case, target, verdict)
    return None


def search(chosen, seeds, targets):
    """A `Finding` for each legalization. Only programs that it changes are compiled."""
    # Most are for IREE's own code for a GPU.
    targets = [fr.Target(name, kernels=name == "cpu") for name in targets]
    chosen = list(chosen or names())
    for name in filter(AIMED.__contains__, chosen):
        yield from _among((generate(seed, name) for seed in seeds[:_AIMED_SEEDS]), [name], targets)
    others = [name for name in chosen if name not in AIMED]
    yield from _among(map(_chain_or_program, seeds), others, targets)


def _chain_or_program(seed):
    return generate(seed) if seed % 4 else generate_chain(seed)


def _among(cases, left, targets):
    waiting, tried, rounds = defaultdict(list), defaultdict(Counter), Counter()

    def attempt(name, target):
        oracles = waiting.pop((name, target))
        rounds[name, target] += 1
        tried[name][target.name] += len(oracles)
        if name in left and (fault := _first_fault(name, target, oracles)):
            left.remove(name)
            yield Finding(name, tried[name], fault)

    for oracle in filter(None, (traced(case)[0] for case in cases)):
        if not left:
            return
        for target in targets:
            candidates = [name for name in left if rounds[name, target] < len(BATCHES)]
            for name in _acting_on(oracle, target, candidates) if candidates else ():
                waiting[name, target].append(oracle)
                if len(waiting[name, target]) == BATCHES[rounds[name, target]]:
                    yield from attempt(name, target)
    for name, target in list(waiting):
        yield from attempt(name, target)
    yield from (Finding(name, tried[name], None) for name in left)
