#!/usr/bin/env python3
"""Times `tune`, and `replay` under all the overrides that it suggests, against a plain `replay`.

usage: bench/tuning.py [TESTS]   The program is $REGRESSBOT, or build/regressbot.

A quarter of the tests fail once and get an override each; half of those have a `*` in their name. Exits with
1 if `tune` costs over three replays, or the overrides add over half a replay.
"""
import sys
import tempfile
from pathlib import Path
from random import Random

import program
from simulations import History

RUNS = 30
CONFIG = '[[source]]\nname = "ci"\ntype = "push"\n[rules.failure]\nconfirm = 1\n'
TUNE_GOAL, OVERRIDES_GOAL = 3, 1.5


def suite_with_flukes(random: Random, tests: int) -> History:
    history = History()
    for number in range(tests):
        name = f"Suite{number // 20}.matches[{'*' if number % 8 == 0 else 'x'}{number}]"
        fluke = random.randrange(5, RUNS - 5) if number % 4 == 0 else None
        for run in range(RUNS):
            history.add(run, f"//package{number // 80}:test", name, "failed" if run == fluke else "passed", 0.01)
    return history


def least_seconds(*arguments: str | Path) -> float:
    return min(program.run(*arguments).seconds for _ in range(3))


def main() -> int:
    tests = int(sys.argv[1]) if len(sys.argv) > 1 else 40_000
    is_met = True
    with tempfile.TemporaryDirectory() as folder:
        file, plain, tuned = (Path(folder, name) for name in ("history.csv", "plain.toml", "tuned.toml"))
        suite_with_flukes(Random(0), tests).write(file)
        plain.write_text(CONFIG)
        program.run("ingest", file, "--source", "ci", "-c", plain)
        overrides = program.run("tune", "--top", str(tests), "-c", plain).output.decode()
        tuned.write_text(CONFIG + overrides)
        print(f"{tests:,} tests, {RUNS} runs, {overrides.count('[[override]]'):,} overrides")
        places: dict[str, list[Path]] = {"a CSV": [file], "the database": []}
        for place, inputs in places.items():
            replay = least_seconds("replay", *inputs, "-c", plain)
            tune = least_seconds("tune", *inputs, "-c", plain) / replay
            under_overrides = least_seconds("replay", *inputs, "-c", tuned) / replay
            print(f"from {place}: a replay takes {replay:.2f} s, tune {tune:.1f} replays, "
                  f"and a replay under the overrides {under_overrides:.1f}")
            is_met = is_met and tune <= TUNE_GOAL and under_overrides <= OVERRIDES_GOAL
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
