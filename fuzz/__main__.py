"""`python -m fuzz`: prints each fault as a script, then the counts. Fails if there was a fault."""

import argparse
import os
import sys

from fuzz.campaign import Campaign, shrunk
from fuzz.generator import generate


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    parser.add_argument("--count", type=int, default=500, help="how many seeds to take")
    parser.add_argument("--targets", nargs="*", default=["cpu"], choices=["cpu", "vulkan", "cuda"])
    parser.add_argument("--batch", type=int, default=50, help="the programs in one module")
    parser.add_argument("--no-shrink", action="store_true", help="print faults as they were found")
    options = parser.parse_args()

    campaign, faults = Campaign(options.targets), 0
    seeds = range(options.seed, options.seed + options.count)
    for start in range(0, len(seeds), options.batch):
        for fault in campaign.check(list(map(generate, seeds[start : start + options.batch]))):
            faults += 1
            print(fault if options.no_shrink else shrunk(fault), flush=True)
    for stage, counts in campaign.counts.items():
        print(f"{stage}: {', '.join(f'{n} {verdict}' for verdict, n in sorted(counts.items()))}")
    print(f"seeds {seeds[0]} to {seeds[-1]}: {faults} faults in {sum(os.times()[:4]):.0f} s of CPU")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
