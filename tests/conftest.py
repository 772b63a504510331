import gc
import os
import sys

import pytest

import ferrule as fr
import lavapipe
from ferrule import dims
from ferrule.runtime.devices import why_unavailable

# A bare exception from inside Ferrule must not pass for the FerruleError that a test expects.
os.environ.setdefault("FERRULE_BARE_FAULTS", "1")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow_on(*targets): slow for these values of `target`")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    for item in items:
        for marker in item.iter_markers("slow_on"):
            if item.callspec.params["target"] in marker.args:
                item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """The tables and libraries live to the end, so no garbage collection need walk them."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    """Tests start cold and leave the user's cache alone, unless FERRULE_CACHE_DIR is set."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent  # which all workers of this run share
    os.environ.setdefault("FERRULE_CACHE_DIR", str(folder / "compiled"))


@pytest.fixture(scope="session", autouse=True)
def sizes_are_compared_as_types():
    """Within Ferrule, `==` on two different sizes would raise for some user's bounds."""
    by_value = fr.Dim.__eq__

    def checked(size, other):
        caller = sys._getframe(1).f_globals.get("__name__", "")
        is_ours = caller.startswith(("ferrule.", "ferrule_lowering.")) and dims.is_size(other)
        assert not is_ours or dims.same(size, other), f"{caller} must use dims.same"
        return by_value(size, other)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fr.Dim, "__eq__", checked)
        yield


def require(name):
    if reason := why_unavailable(name):
        if name == "vulkan" and os.environ.get("CI"):
            pytest.fail(f"CI needs a Vulkan driver: {reason}")
        pytest.skip(f"no {name.capitalize()} driver: {reason}")
    if name == "vulkan":
        lavapipe.open_politely()
    return name


@pytest.fixture(params=["cpu", "vulkan", *{"cuda"} & set(fr.available_targets())])
def target(request):
    return require(request.param)


@pytest.fixture
def vulkan():
    return require("vulkan")
