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
from fuzz.chains import generate_chain
from fuzz.generator import generate
from fuzz.products import generate_products
from fuzz.scripts import check_control
from fuzz.slices import generate_slices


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
    option("--chains", action="store_true", help="take chains of slices, paddings and sums")
    option("--slices", action="store_true", help="take such chains, with traced ends")
    option("--control", action="store_true", help="take Python's own loops, under script")
    option("--products", action="store_true", help="take products and the work round them")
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
    if options.control:
        return check_control(seeds, options.targets)
    campaign, faults = Campaign(options.targets, not options.kernels_only, options.interpreted), []
    family = generate_slices if options.slices else generate_chain if options.chains else generate
    family = generate_products if options.products else family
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
        name = {"seeds": [batch[0], batch[-1]], "targets": options.targets}
        name |= {
            key: getattr(options, key)
            for key in (
                "chains",
                "slices",
                "control",
                "products",
                "symbolic",
                "schedule",
                "kernels_only",
                "interpreted",
            )
        }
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
