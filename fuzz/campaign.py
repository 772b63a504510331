"""Takes cases through every comparison, and counts the verdicts."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

import ferrule as fr
from fuzz import schedules
from fuzz.batches import THROUGH_C, verdicts_on
from fuzz.case import Case
from fuzz.derivatives import check_derivatives
from fuzz.interpreted import Interpreted
from fuzz.isolation import described
from fuzz.oracle import VERDICTS, Oracle
from fuzz.shrinking import shrink

_HOST_CHECKS = {
    "numpy": Oracle.against_numpy,
    "derivatives": lambda oracle: check_derivatives(oracle.case),
}
_GOOD = *VERDICTS, "agrees", "traced", "refused", None


class Fault(NamedTuple):
    case: Case
    #: "tracing", one of the checks on the host, or a `Target`.
    stage: object
    complaint: str

    @property
    def kind(self):
        return re.sub(r"\d+", "", self.complaint.partition(":")[0])

    def __str__(self):
        lines = f"seed {self.case.seed}, {label(self.stage)}: {self.complaint}".splitlines()
        target = self.stage if isinstance(self.stage, fr.Target) else None
        return "\n".join([*(f"# {line}" for line in lines), self.case.script(target), ""])


def label(stage):
    if isinstance(stage, str):
        return stage
    if isinstance(stage, Interpreted):
        return f"{stage.target.name}'s kernels, interpreted"
    return stage.name if stage.kernels else f"{stage.name} without kernels"


def traced(case):
    """An oracle and "traced", or None and why there is none. A clear error is no fault."""
    try:
        return Oracle(case), "traced"
    except fr.errors.VerificationError as error:
        return None, described(error)
    except fr.FerruleError:
        return traced(replace(case, symbolic=None)) if case.symbolic else (None, "refused")
    except Exception as error:
        return None, described(error)


def verdicts_at(stage, oracles):
    if isinstance(stage, fr.Target) or stage is THROUGH_C:
        return verdicts_on(stage, oracles)
    if isinstance(stage, Interpreted):
        return list(map(stage.verdict, oracles))

    def verdict(oracle):
        try:
            return _HOST_CHECKS[stage](oracle)
        except Exception as error:
            return described(error)

    return list(map(verdict, oracles))


def _schedules(oracle, target):
    try:
        return schedules.kinds_in(oracle.legalized(target))
    except Exception:
        return ()  # the target's stage reports this


def _target(name, arch):
    return fr.Target(name, kernels=True, **({"arch": arch} if arch and name == "cpu" else {}))


class Campaign:
    def __init__(self, targets, also_without_kernels=True, interpreted=(), on_host=True, arch=None):
        self._host_checks = list(_HOST_CHECKS) * on_host
        self.targets = [_target(name, arch) for name in targets if name != "c"]
        self._hosts = [THROUGH_C] * ("c" in targets)
        self._is_twice = also_without_kernels
        self._interpreted = [Interpreted(_target(name, arch)) for name in interpreted]
        #: For each stage, how often it gave each verdict.
        self.counts = defaultdict(Counter)

    def check(self, cases):
        """The faults among these cases."""
        pairs = list(map(traced, cases))
        yield from self._count("tracing", cases, [verdict for _, verdict in pairs])
        oracles = [oracle for oracle, _ in pairs if oracle]
        plain = [fr.Target(each.name, kernels=False) for each in self.targets if self._is_twice]
        for target in dict.fromkeys([*self.targets, *(x.target for x in self._interpreted)]):
            self.counts[f"reached on {target.name}"].update(
                x for each in oracles for x in _schedules(each, target)
            )
        for stage in (*self._host_checks, *self.targets, *plain, *self._hosts, *self._interpreted):
            yield from self._count(
                stage, [each.case for each in oracles], verdicts_at(stage, oracles)
            )

    def _count(self, stage, cases, verdicts):
        for case, verdict in zip(cases, verdicts, strict=True):
            if verdict is not None:
                self.counts[label(stage)][verdict if verdict in _GOOD else "FAULT"] += 1
            if verdict not in _GOOD:
                yield Fault(case, stage, verdict)


def shrunk(fault):
    last = fault

    def first_failing(cases):
        nonlocal last
        pairs = list(map(traced, cases))
        if fault.stage == "tracing":
            found = [(case, verdict) for case, (_, verdict) in zip(cases, pairs, strict=True)]
        else:
            oracles = [oracle for oracle, _ in pairs if oracle]
            verdicts = verdicts_at(fault.stage, oracles)
            found = [(each.case, verdict) for each, verdict in zip(oracles, verdicts, strict=True)]
        for case, verdict in found:
            if (
                verdict not in _GOOD
                and (new := Fault(case, fault.stage, verdict)).kind == fault.kind
            ):
                last = new
                return case
        return None

    shrink(fault.case, first_failing)
    return last
