import argparse
import json
import resource
from pathlib import Path

import uvloop

from benchmarks import bet, fanout, floor, history, ingest, rush, seamless, settle
from benchmarks.report import VoidError, progress, table
from tests.support.servers import INSTALL, Postgres, Redis

USUAL = {
    "settle": settle,
    "bet": bet,
    "rush": rush,
    "seamless": seamless,
    "ingest": ingest,
    "fanout": fanout,
    "history": history,
}
SUITES = USUAL | {"floor": floor}
#: Modest settings for a server with a few GB, and the same for every baseline.
POSTGRES = {"shared_buffers": "1GB", "work_mem": "32MB", "max_wal_size": "8GB", "random_page_cost": 1.1}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(USUAL)}; floor if named")
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    if missing := Postgres.missing() + Redis.missing():
        parser.error(f"{', '.join(missing)} not found. To install: {INSTALL}")

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4 * fanout.SOCKETS), most_files))
    rows = []
    with Postgres(fsync=True, **POSTGRES) as postgres, Redis() as redis:
        for name in options.suites or USUAL:
            progress(f"== {name}")
            try:
                rows += uvloop.run(SUITES[name].run(postgres, redis))
            except VoidError as error:
                raise SystemExit(f"The benchmark is void: {error}.") from None
            redis.flush()
    progress("Done.")
    print(table(rows))
    if options.json:
        figures = {row.name: {"ours": row.ours, "baseline": row.baseline, "ratio": row.ratio} for row in rows}
        options.json.write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()
