"""A Ray cluster for the samples: the one that RAY_ADDRESS names, or else two local workers."""

import contextlib
import os
import secrets
from unittest import mock

import ray
from ray._private import accelerators, node, ray_constants

WORKERS = 2


def cluster():
    return ray.init() if os.environ.get("RAY_ADDRESS") else local_cluster()


@contextlib.contextmanager
def local_cluster():
    """It listens on loopback alone, and contacts nothing else."""
    settings = {
        "RAY_USAGE_STATS_ENABLED": "0",
        # Despite its name, 0 keeps Ray to loopback on Linux too.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        # Without one, Ray may write a token into the home folder.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
    }
    # Ray looks for each kind of accelerator that is given no count, and asks a cloud about TPUs.
    counts = dict.fromkeys(accelerators.get_all_accelerator_resource_names() - {"GPU"}, 0)
    with (
        mock.patch.dict(os.environ, settings),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # This server starts even without a dashboard or usage statistics, and probes the metadata
        # addresses of three clouds. Ray has no setting against that.
        mock.patch.object(node.Node, "start_api_server"),
        ray.init(
            "local",
            num_cpus=WORKERS,
            num_gpus=0,
            resources=counts,
            include_dashboard=False,
            object_store_memory=2**28,
        ),
    ):
        yield
