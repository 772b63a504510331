"""Chooses the module of a bundle that suits this machine."""

from typing import Any

from ferrule.bundle.manifest import Manifest
from ferrule.bundle.schema import Module
from ferrule.errors import TargetError
from ferrule.runtime.devices import device_name, is_emulated, numbered, why_unavailable
from ferrule.runtime.processors import runnable_levels
from ferrule.runtime.vulkan_features import device_features


def device_for(module: Module, target: Any) -> str:
    return numbered(module.target, getattr(target, "device", 0))


def why_cannot_run(module: Module, target: Any = None) -> str | None:
    if module.target == "cpu" and module.arch not in runnable_levels():
        return f"this CPU does not run {module.arch}"
    if reason := why_unavailable(device := device_for(module, target)):
        return reason
    lacking = [each for each in module.needs if each not in device_features(device)]
    return f"{device_name(device)} lacks {', '.join(lacking)}" if lacking else None


def _preference(module: Module) -> tuple[int, int]:
    if module.target == "cpu":
        return 2, runnable_levels().index(module.arch)
    return 3 if is_emulated(module.target) else int(module.target != "cuda"), 0


def choose_module(manifest: Manifest, target: Any) -> Module:
    """Returns the best module that runs here.

    `target` is None, a `Target`, a name or a CPU level.
    """
    modules = wanted = manifest.contents.modules
    if target is not None:
        is_level = getattr(target, "_has_own_arch", False) and target.name == "cpu"
        name = target.arch if is_level else getattr(target, "name", target)
        wanted = [module for module in modules if name in (module.target, module.arch)]
    if not wanted:
        raise TargetError(
            f"the bundle {manifest.folder} has no module for the target {name}",
            f"It has {', '.join(dict.fromkeys(module.target for module in modules))}.",
        )
    if usable := [module for module in wanted if not why_cannot_run(module, target)]:
        return min(usable, key=_preference)
    reasons = (f"{module.target}: {why_cannot_run(module, target)}" for module in wanted)
    raise TargetError(f"the bundle {manifest.folder} cannot run here on {'; or '.join(reasons)}")
