"""Switches off each legalization in turn, to see whether generated programs then go wrong."""

import contextlib
import importlib
import inspect
import re
from collections import Counter, defaultdict
from typing import NamedTuple
from unittest import mock

import ferrule as fr
from ferrule.ir import Program
from ferrule.trace.builder import Rule, producer
from ferrule_lowering import pipeline
from ferrule_lowering.legalize.arguments import Reuse
from fuzz.aimed import AIMED
from fuzz.batches import verdicts_on
from fuzz.campaign import Fault, traced
from fuzz.chains import generate_chain
from fuzz.generator import generate
from fuzz.oracle import VERDICTS

#: For each legalization and target, modules of so many programs are compiled, until one fails.
BATCHES = 6, 24
_AIMED_SEEDS = 100
_PACKAGE = "ferrule_lowering.legalize"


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
    """Every function of `legalize/` that the pipeline applies to a program."""
    mentioned = dict.fromkeys(re.findall(r"\b(\w+)\.([a-z]\w*)", inspect.getsource(pipeline)))
    modules = {k for k, v in vars(pipeline).items() if getattr(v, "__package__", "") == _PACKAGE}
    return [f"{module}.{name}" for module, name in mentioned if module in modules]


def _replaced(name, for_rule, for_pass):
    """The legalization is a rule, makes one, or is a pass over a whole program."""
    module, attribute = name.split(".")
    module = importlib.import_module(f"{_PACKAGE}.{module}")
    original = getattr(module, attribute)
    signature = inspect.signature(original)

    def making(*args):
        return for_rule(original(*args))

    if signature.return_annotation == Rule:
        return mock.patch.object(module, attribute, making)
    is_pass = next(iter(signature.parameters.values())).annotation is Program
    return mock.patch.object(module, attribute, (for_pass if is_pass else for_rule)(original))


def switched_off(name):
    def unchanged(program, *donated):
        return (program, Reuse({}, {})) if donated else program

    return _replaced(name, lambda rule: lambda *_: None, lambda _: unchanged)


def _watched(name, acted):
    def for_rule(rule):
        def watching(equation, operands):
            results = rule(equation, operands)
            source = producer(results[0]) if results else None
            is_same = source and source.primitive == equation.primitive
            if results and not (is_same and list(source.operands) == list(operands)):
                acted.add(name)
            return results

        return watching

    def for_pass(function):
        def watching(program, *args):
            result = function(program, *args)
            if len((result[0] if args else result).equations) != len(program.equations):
                acted.add(name)
            return result

        return watching

    return _replaced(name, for_rule, for_pass)


def _acting_on(oracle, target, candidates):
    acted = set()
    with contextlib.ExitStack() as stack:
        for name in candidates:
            stack.enter_context(_watched(name, acted))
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
    chosen, targets = list(chosen or names()), list(map(fr.Target, targets))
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
