"""Compiles a bundle's modules, while the caller goes on with other work."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING

from ferrule.bundle import schema
from ferrule.compiler.lowering import lower_entries
from ferrule.compiler.targets import Target
from ferrule.compiler.toolchain import Compilers, compile_text, finished
from ferrule.dtypes import NumPyArray
from ferrule.ir import Program
from ferrule.runtime.vulkan_features import needed_features

if TYPE_CHECKING:
    from ferrule_lowering.texts import Entries


class Modules:
    def __init__(
        self,
        compilers: Compilers,
        programs: Mapping[str, Program],
        weights: Sequence[str],
        states: int,
        targets: Sequence[Target],
        begin: Callable[[str], None],
    ) -> None:
        """Starts compiling.

        Each program takes the `weights`, by key, and then `states` state arrays.
        """
        self.described: list[schema.Module] = []
        self.constants: dict[str, NumPyArray] = {}
        self._binaries: list[Future[bytes]] = []
        for target in targets:
            begin(f"lowering for {target.arch or target.name}")
            lowered = lower_entries(programs, weights, states, target)
            text, constants, _, flags = lowered.module
            self.constants |= {each.digest: each.value for each in constants}
            self.described.append(described_module(lowered, target))
            self._binaries.append(compilers.start(compile_text, text, target, flags))

    def files(self, begin: Callable[[str], None]) -> dict[str, bytes]:
        found = {}
        for number, (module, binary) in enumerate(
            zip(self.described, self._binaries, strict=True), 1
        ):
            begin(f"compiling module {number} of {len(self.described)}")
            found[module.file] = compiled = finished(binary)
            module.needs = needed_features(compiled) if module.target == "vulkan" else []
        return found


def target_of(module: schema.Module) -> Target:
    """Returns the target and arch that a bundle's module was compiled for."""
    return Target(module.target, **{"arch": module.arch} if module.arch else {})


def described_module(lowered: "Entries", target: Target) -> schema.Module:
    entries = lowered.by_name.items()
    return schema.Module(
        target.name,
        target.arch,
        f"modules/{'-'.join(filter(None, (target.name, target.arch)))}.vmfb",
        lowered.wants_threads,
        {n: [schema.Check(x.error.__name__, x.message) for x in e.failures] for n, e in entries},
        {
            name: schema.InPlace(list(each.in_place), list(map(str, each.saved)))
            for name, each in entries
            if each.in_place
        },
    )
