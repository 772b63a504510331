"""The Ray samples, on a local cluster with two workers."""

import contextlib
import ipaddress
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import ferrule as fr
from scenarios import finish, start

SAMPLES = str(Path(__file__).parents[1] / "samples")


def assert_only_on_loopback():
    import psutil  # which Ray brings

    ends = []
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            assert not any(part.endswith("dashboard.py") for part in process.cmdline())
            ends += [end for x in process.net_connections() for end in (x.laddr, x.raddr) if end]
    assert ends
    assert all(ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback for end in ends)


def on_a_cluster(folder):
    sys.path.append(SAMPLES)
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    import ray
    import ray_batches
    import ray_training
    from ray_cluster import local_cluster

    def die_once(name):
        with contextlib.suppress(FileExistsError):
            (folder / name).mkdir()
            os.kill(os.getpid(), signal.SIGKILL)

    class MortalShard(ray_training.Shard):
        def gradient(self, layers, step):
            if step == 100:
                die_once("shard")
            return super().gradient(layers, step)

    class MortalPredictor(ray_batches.Predictor):
        calls = 0

        def __call__(self, batch):
            result, self.calls = super().__call__(batch), self.calls + 1
            assert "iree.compiler" not in sys.modules and "ferrule_lowering" not in sys.modules
            if self.calls == 3:
                die_once("predictor")
            return result

    with local_cluster():
        ray_training.main()
        np.testing.assert_equal(ray_training.on_cluster(MortalShard), ray_training.in_one_process())

        pick = fr.jit(lambda x, i: x[i])
        with pytest.raises(IndexError, match="out of"):
            ray.get(ray.remote(lambda: pick(np.ones(3), 3)).remote())
        assert_only_on_loopback()

        ray_batches.main()
        model, blocks = ray_batches.exported_model(), ray_batches.batches()
        np.testing.assert_array_equal(
            ray_batches.on_cluster(model, blocks, MortalPredictor),
            ray_batches.in_one_process(model, blocks),
        )


@pytest.mark.slow
def test_two_workers_give_what_one_process_does_also_when_one_is_killed(tmp_path):
    status, output = finish(start(on_a_cluster, folder=tmp_path), seconds=900)
    assert status == 0 and output.count("equal those of one process") == 2, output
    assert {path.name for path in tmp_path.iterdir()} == {"shard", "predictor"}
