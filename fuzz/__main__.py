"""Prints each fault as a script, and then the counts. Fails if there was a fault."""

import argparse
import gc
import json
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from fuzz import legalizations, schedules
from fuzz.campaign import Campaign, label, shrunk
from fuzz.families import FAMILIES
from fuzz.scripts import check_control

#: The options that tell one run's batches from another's in a log.
_LOGGED = (
    *("family", "symbolic", "schedule", "arch"),
    *("targets", "interpreted", "kernels_only", "back_end_only"),
)


def parsed():
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    option = parser.add_argument
    option("--seed", type=int, default=0, help="that of the first program")
    option("--count", type=int, default=500, help="how many seeds to take")
    option("--targets", nargs="*", default=["cpu"], choices=["cpu", "vulkan", "cuda", "c"])
    option(
        "--interpreted",
        nargs="*",
        default=[],
        choices=["cpu", "vulkan", "cuda"],
        help="interpret their kernels",
    )
    option("--family", default="general", choices=[*FAMILIES, "script"], help="of the programs")
    option("--arch", help="the level of CPU, if not this machine's")
    option("--back-end-only", action="store_true", help="skip the stages numpy and derivatives")
    option("--symbolic", action="store_true", help="give every program that can have one a Dim")
    option("--schedule", choices=schedules.THRESHOLDS, help="give small programs these kernels")
    option("--kernels-only", action="store_true", help="do not compile again with kernels=False")
    option("--batch", type=int, default=50, help="the programs in one module")
    option("--no-shrink", action="store_true", help="print faults as they were found")
    option("--log", type=Path, help="record each batch here, and skip those that it holds")
    option("--seconds", type=float, default=float("inf"), help="start no batch after so long")
    option("--without", nargs="*", help="switch off these legalizations in turn, or else all")
    return parser.parse_args()


def checked(seeds, options):
    """The record of one batch."""
    if options.family == "script":
        return check_control(seeds, options.targets, options.interpreted)
    campaign = Campaign(
        options.targets,
        also_without_kernels=not options.kernels_only,
        interpreted=options.interpreted,
        on_host=not options.back_end_only,
        arch=options.arch,
    )
    family, faults = FAMILIES[options.family], []
    shares = {"symbolic_share": 1} if options.symbolic else {}
    for fault in campaign.check([family(seed, **shares) for seed in seeds]):
        faults.append([fault.case.seed, label(fault.stage)])
        print(fault if options.no_shrink else shrunk(fault), flush=True)
    return {"counts": campaign.counts, "faults": faults}


def search(seeds, options):
    lines = options.log.read_text().splitlines() if options.log and options.log.exists() else []
    logged, records, began = list(map(json.loads, lines)), [], time.monotonic()
    for start in range(0, len(seeds), options.batch):
        batch = seeds[start : start + options.batch]
        name = {"seeds": [batch[0], batch[-1]]} | {key: getattr(options, key) for key in _LOGGED}
        if not (record := next((each for each in logged if name.items() <= each.items()), None)):
            if time.monotonic() - began > options.seconds:
                break
            record = name | checked(batch, options)
            if options.log:
                with options.log.open("a") as log:
                    print(json.dumps(record), file=log)
        records.append(record)
    return records


def summary(records):
    totals = defaultdict(Counter)
    for record in records:
        for stage, counts in record["counts"].items():
            totals[stage].update(counts)
    for stage, counts in totals.items():
        yield f"{stage}: {', '.join(f'{n} {verdict}' for verdict, n in sorted(counts.items()))}"
    faults = [f"{seed} ({stage})" for each in records for seed, stage in each["faults"]]
    yield f"faults in {totals['tracing'].total()} seeds: {', '.join(faults) or 'none'}"


def main():
    options = parsed()
    gc.set_threshold(
        100_000
    )  # tracing allocates fast, and collecting would take a tenth of the time
    seeds = range(options.seed, options.seed + options.count)
    if options.without is not None:
        for finding in legalizations.search(options.without, seeds, options.targets):
            print(finding, flush=True)
        return 0
    with schedules.preferring(options.schedule):
        records = search(seeds, options)
    print(*summary(records), sep="\n")
    return int(any(record["faults"] for record in records))


if __name__ == "__main__":
    sys.exit(main())
