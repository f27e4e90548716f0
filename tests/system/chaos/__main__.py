"""`make chaos`: real processes under seeded faults, checked against what their clients were told."""

import argparse
import sys

from tests.system.chaos.cluster import SYNC_STANDBY
from tests.system.chaos.run import FULL_RUN, LONG_RUN, run
from tests.system.chaos.sabotaged import SAFEGUARDS

parser = argparse.ArgumentParser(prog="python -m tests.system.chaos", description=__doc__)
parser.add_argument("--seed", type=int, nargs="+", default=[1], help="one run for each")
parser.add_argument(
    "--faults", type=int, default=FULL_RUN, help=f"in each run ({FULL_RUN}); from {LONG_RUN} on, many at once"
)
parser.add_argument(
    "--without",
    choices=[*SAFEGUARDS, SYNC_STANDBY],
    action="append",
    default=[],
    help="take a safeguard out, to see the checks fail",
)
options = parser.parse_args()

failed = False
for seed in options.seed:
    violations = run(seed=seed, faults=options.faults, without=options.without)
    print(*violations[:20], f"Seed {seed}: {len(violations) or 'no'} violations.", sep="\n")
    failed |= bool(violations)
sys.exit(failed)
