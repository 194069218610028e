#!/usr/bin/env python3
"""Times `replay` on a CSV and on the stored history. Exits with 1 if either misses its goal.

usage: bench/replay.py   The program is $REGRESSBOT, or build/regressbot.

There are two histories. In the large suite most tests are quick, as unit tests are. In the noisy fleet, the one that
bench/quality.py scores, over half the tests are long enough to matter and one in 14 slows down.
"""
import sys
import tempfile
from pathlib import Path
from random import Random

import program
from simulations import RUNS, History, cloud_runners

GOALS = {"large suite": 2e6, "noisy fleet": 1e6}  # results a second


def large_suite(random: Random) -> History:
    history = History()
    hosts = [random.choice([1, 1, 1.3]) for _ in range(RUNS)]
    for number in range(20_000):
        usual, flakes = random.lognormvariate(-4.5, 2), random.random() < 0.005
        for run, host in enumerate(hosts):
            history.add(run, f"//package{number // 80}:test", f"Suite{number // 20}.handlesCase{number}",
                        "failed" if flakes and random.random() < 0.05 else "passed", usual * host * random.gauss(1, 0.05))
    return history


def main() -> int:
    is_met = True
    for name, history in ("large suite", large_suite(Random(0))), ("noisy fleet", cloud_runners(Random(0), targets=200)):
        with tempfile.TemporaryDirectory() as folder:
            file, config = Path(folder, "history.csv"), Path(folder, "regressbot.toml")
            history.write(file)
            config.write_text('[[source]]\nname = "ci"\ntype = "push"\n')
            program.run("ingest", file, "--source", "ci", "-c", config)
            places: dict[str, list[Path]] = {"a CSV": [file], "the database": []}
            for place, inputs in places.items():
                rate = len(history.rows) / min(program.run("replay", *inputs, "--json", "-c", config).seconds for _ in range(3))
                print(f"{name}, {len(history.rows):,} results from {place}: {rate / 1e6:.1f} million a second")
                is_met = is_met and rate >= GOALS[name]
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
