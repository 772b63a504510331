import functools
import gc
import os
import time
from pathlib import Path

import pytest

import ferrule as fr
from ferrule.runtime.devices import get_device, why_unavailable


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


def require(name):
    if reason := why_unavailable(name):
        if name == "vulkan" and os.environ.get("CI"):
            pytest.fail(f"CI needs a Vulkan driver: {reason}")
        pytest.skip(f"no {name.capitalize()} driver: {reason}")
    if name == "vulkan":
        open_vulkan_politely()
    return name


@functools.cache
def open_vulkan_politely():
    """Software Vulkan waits by spinning two threads for good. They must yield to the compiler."""
    threads = Path("/proc/self/task")
    before = set(threads.glob("*"))
    get_device("vulkan")
    time.sleep(0.2)
    for thread in set(threads.glob("*")) - before:
        if "State:\tR" in (thread / "status").read_text():
            os.setpriority(os.PRIO_PROCESS, int(thread.name), 15)


@pytest.fixture(params=["cpu", "vulkan", *{"cuda"} & set(fr.available_targets())])
def target(request):
    return require(request.param)


@pytest.fixture
def vulkan():
    return require("vulkan")
