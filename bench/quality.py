#!/usr/bin/env python3
"""Scores the rules on simulated histories. Run it before and after a change to a rule, or with a config of your own.

usage: bench/quality.py [SEEDS [CONFIG]]   The program is $REGRESSBOT, or build/regressbot.

A fault is found if a finding of its kind and subject is raised at or after its start. Any other finding is false,
except that a flaky test may be called flaky once, an outage may be called one, and a rename may be listed. It is also
false to say that a slow-down has recovered, as none does, and to open a second alert for the slow-downs, skips or
deletions that began in one run. Findings of the first 20 runs are left out, as the source has no record yet. Exits
with 1 if precision or recall is under 0.95 overall, or under 0.8 on one kind of history.
"""
import json
import statistics
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import program
from simulations import SIMULATIONS, History

GOAL, GOAL_FOR_EACH = 0.95, 0.8
LEARNING_RUNS = 20


@dataclass
class Tally:
    missed: int = 0
    false: int = 0
    delays: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    def shares(self) -> tuple[float, float]:
        found = sum(map(len, self.delays.values()))
        return found / max(found + self.false, 1), found / max(found + self.missed, 1)

    def show(self, name: str) -> None:
        precision, recall = self.shares()
        late = ", ".join(f"{kind} {statistics.median(runs):g}" for kind, runs in sorted(self.delays.items()))
        print(f"{name:17} found {sum(map(len, self.delays.values())):4}  missed {self.missed:3}  false {self.false:3}  "
              f"precision {precision:.3f}  recall {recall:.3f}  median runs late: {late}")


def score(history: History, replayed: bytes, tally: Tally) -> None:
    starts = {(fault.kind, fault.target, fault.test): fault.start for fault in history.faults}
    may_be_flaky = set(history.flaky)
    events_told: set[tuple[str, int]] = set()
    for alert in json.loads(replayed):
        events = set()
        for finding in alert["findings"]:
            kind, subject, raised = alert["kind"], (finding["target"], finding["test"]), int(finding["raised_run"])
            if kind == "flaky" and subject in may_be_flaky:
                may_be_flaky.remove(subject)
            elif starts.get((kind, *subject), sys.maxsize) <= raised:
                start = starts.pop((kind, *subject))
                tally.delays[kind].append(raised - start)
                tally.false += kind == "slower" and finding["resolution"] == "recovered"
                events |= set() if kind == "failure" else {(kind, start)}
            elif raised >= LEARNING_RUNS and finding["resolution"] != "renamed":
                tally.false += not (kind == "outage" and raised in history.outages)
        tally.false += bool(events) and events <= events_told
        events_told |= events
    tally.missed += len(starts)


def main() -> int:
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    overall, lowest = Tally(), 1.0
    with tempfile.TemporaryDirectory() as folder:
        file, config = Path(folder, "history.csv"), Path(folder, "defaults.toml")
        config.touch()
        for name, simulate in SIMULATIONS.items():
            tally = Tally()
            for seed in range(seeds):
                history = simulate(Random(seed))
                history.write(file)
                replayed = program.run("replay", file, "--json", "-c", sys.argv[2] if len(sys.argv) > 2 else config).output
                score(history, replayed, tally)
                score(history, replayed, overall)
            tally.show(name)
            lowest = min(lowest, *tally.shares())
    overall.show("all")
    return int(min(overall.shares()) < GOAL or lowest < GOAL_FOR_EACH)


if __name__ == "__main__":
    sys.exit(main())
