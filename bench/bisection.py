#!/usr/bin/env python3
"""Counts how often `bisect` is right, and how many runs it takes, on a real repository of 64 commits.

usage: bench/bisection.py [TRIALS]   default 100 of each case

The program is $REGRESSBOT, or build/regressbot. Exits with 1 if a case misses its goal.
"""
import json
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import program

COMMITS = 64
LEAST_RIGHT = 0.94

# The test is an awk program. Each run has the next seed, so a trial can be repeated.
TEST = """BEGIN {
  getline commit < "number"; getline seed < state; close(state); print seed + 7919 > state; srand(seed); rand()
  changed = commit >= culprit
  noise = exp(0.1 * sqrt(-2 * log(1 - rand())) * cos(6.2832 * rand())) * (rand() < 0.03 ? 2 + 3 * rand() : 1)
  printf "<testsuite name='app'><testcase name='t' time='%.3f'>%s</testcase></testsuite>", noise * (changed ? ratio : 1),
    (rand() < (changed ? after : before) ? "<failure/>" : "") > "report.xml"
}"""


@dataclass
class Case:
    name: str
    fails_before: float
    fails_after: float
    slow_down: float
    most_runs: int


CASES = [Case("A clean break", 0, 1, 1, 12), Case("A flaky test breaks", 0.2, 1, 1, 23),
         Case("A test turns flaky", 0, 0.3, 1, 85), Case("A noisy test slows", 0, 0, 1.3, 27),
         Case("Nothing changed", 0.2, 0.2, 1, 160)]


def record_commits(folder: Path) -> list[str]:
    def git(*words: str) -> str:
        identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]
        return subprocess.check_output(["git", *identity, *words], cwd=folder, text=True)

    git("init", "--quiet")
    for number in range(COMMITS + 1):
        (folder / "number").write_text(f"{number}\n")
        git("add", "number")
        git("commit", "--quiet", "--message", f"Commit {number}")
    return git("rev-list", "--reverse", "HEAD").split()


def try_once(folder: Path, commits: list[str], case: Case, chance: random.Random) -> tuple[bool, int]:
    culprit, state = chance.randint(1, COMMITS), folder / "seed"
    state.write_text(f"{chance.randrange(10**9)}\n")
    facts = {"state": state, "culprit": culprit, "before": case.fails_before, "after": case.fails_after, "ratio": case.slow_down}
    # The last word makes each trial a request of its own, so that none goes on from an unfinished one.
    command = ["awk", *(f"-v{name}={value}" for name, value in facts.items()), TEST, f"trial={chance.random()}"]
    answer = json.loads(subprocess.run(
        [Path(program.PROGRAM).resolve(), "bisect", "--json", "--good", commits[0], "--bad", commits[-1], "--test", "t",
         "--report", "report.xml", "--kind", "failure" if case.slow_down == 1 else "slower", "--", *command],
        cwd=folder, capture_output=True).stdout)
    has_changed = case.slow_down != 1 or case.fails_before != case.fails_after
    return answer["culprit"] == (commits[culprit] if has_changed else None), answer["runs"]


def measure(folder: Path, trials: int) -> bool:
    commits, is_good = record_commits(folder), True
    for case in CASES:
        chance = random.Random(case.name)
        outcomes = [try_once(folder, commits, case, chance) for _ in range(trials)]
        right, runs = sum(is_right for is_right, _ in outcomes), sum(runs for _, runs in outcomes) / trials
        print(f"{case.name}: right in {right} of {trials}, with {runs:.1f} runs on average", flush=True)
        is_good = is_good and right >= LEAST_RIGHT * trials and runs <= case.most_runs
    return is_good


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if measure(Path(scratch), int(sys.argv[1]) if len(sys.argv) > 1 else 100) else 1)
