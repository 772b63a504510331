import functools
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import ferrule as fr
from ferrule.runtime.devices import get_device, why_unavailable


def pytest_addoption(parser):
    parser.addoption("--update-snapshots", action="store_true", help="rewrite lowering/snapshots")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Software Vulkan spins two threads once it is open, so one worker runs those tests, last."""
    for item in items:
        if "vulkan" in item.name or "vulkan" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("vulkan"))
    items.sort(key=lambda item: item.get_closest_marker("xdist_group") is not None)


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    """Tests start cold and leave the user's cache alone, unless FERRULE_CACHE_DIR is set."""
    os.environ.setdefault("FERRULE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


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
    """The threads that it starts inherit a low priority, so their spinning spares the compiler."""

    def start():
        if sys.platform == "linux":  # where each thread has a priority of its own
            os.nice(10)
        get_device("vulkan")

    with ThreadPoolExecutor(1) as pool:
        pool.submit(start).result()


@pytest.fixture(params=["cpu", "vulkan", *{"cuda"} & set(fr.available_targets())])
def target(request):
    return require(request.param)


@pytest.fixture
def vulkan():
    return require("vulkan")
