"""Made-up CI histories in which every fault is known. Each takes a seeded generator and gives a History."""
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

RUNS = 140
FIRST_FAULT, LAST_FAULT = 25, 110


@dataclass(frozen=True)
class Fault:
    kind: str
    target: str
    test: str | None
    start: int


@dataclass
class History:
    rows: list[str] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    flaky: set[tuple[str, str]] = field(default_factory=set)  # may be called flaky, but need not be
    outages: set[int] = field(default_factory=set)

    def add(self, run: int, target: str, test: str, status: str, seconds: float, shard: int | str = "") -> None:
        self.rows.append(f"{run},{target},{test},{status},{seconds:.3f},{shard}\n")

    def plant(self, random: Random, kind: str, target: str, test: str | None) -> int:
        self.faults.append(Fault(kind, target, test, random.randint(FIRST_FAULT, LAST_FAULT)))
        return self.faults[-1].start

    def write(self, path: Path) -> None:
        in_run_order = sorted(self.rows, key=lambda row: int(row[:row.index(",")]))
        path.write_text("run,target,test,status,seconds,shard\n" + "".join(in_run_order))


def cloud_runners(random: Random, targets: int = 12) -> History:
    """Busy hosts that stay busy for a while, tests that feel it unequally, spikes, and cold caches."""
    history, load, hosts = History(), 0.0, []
    for _ in range(RUNS):
        load = 0.4 * load + random.gauss(0, 0.2)
        hosts.append(load)
    for number in range(targets):
        target = f"//service{number}:test"
        target_slows = history.plant(random, "slower", target, None) if number == 0 else RUNS
        for index in range(25):
            test, usual = f"Case.number{index}", 0.02 * 300 ** random.random()
            follows, noise = random.uniform(0.5, 1.2), random.uniform(0.02, 0.1)
            cold = random.choice([0.0] * 9 + [0.15])
            slows = history.plant(random, "slower", target, test) if number and usual > 1.5 and random.random() < 0.3 else RUNS
            creeps, step = random.random() < 0.2 and slows < 70, random.uniform(1.35, 2.5)
            for run in range(RUNS):
                seconds = usual * math.exp(follows * hosts[run] + random.gauss(0, noise))
                seconds *= 1.7 if random.random() < cold else 1 + random.expovariate(0.5) if random.random() < 0.01 else 1
                seconds *= (1.01 ** (run - slows) if creeps else step) if run >= slows else 1
                history.add(run, target, test, "passed", seconds * (1.6 if run >= target_slows else 1))
    return history


def growing_shards(random: Random) -> History:
    """Times in tenths. The first test of a shard pays for its start, and tests that join deal the shards anew."""
    history = History()
    for number in range(6):
        target, shards = f"//kernels{number}:test", random.randint(2, 6)
        joins = [random.randrange(10, RUNS) if random.random() < 0.1 else 0 for _ in range(40)]
        usual = [random.choice([0, 0, 0, 0.2, 0.8, 2]) for _ in joins]
        slows = [history.plant(random, "slower", target, f"op{index:02}")
                 if index > 12 and not joins[index] and usual[index] > 0.5 and random.random() < 0.25 else RUNS
                 for index in range(len(joins))]
        for run in range(RUNS):
            for place, index in enumerate(index for index, joined in enumerate(joins) if joined <= run):
                seconds = usual[index] * (2 if run >= slows[index] else 1) + (1.4 if place < shards else 0)
                history.add(run, target, f"op{index:02}", "passed", round(seconds * random.gauss(1, 0.05), 1), 1 + place % shards)
    return history


def unreliable_suite(random: Random) -> History:
    """Flaky tests, stray failures and outages, among tests that really break, are switched off or go away."""
    history = History(outages=set(random.sample(range(5, RUNS, 7), 3)))
    for number in range(400):
        target, test = f"suite{number // 40}", f"case{number}"
        rate = random.uniform(0.02, 0.25) if random.random() < 0.1 else 0.0003
        if rate > 0.01:
            history.flaky.add((target, test))
        kind = random.choice(["failure"] * 3 + ["skipped", "missing"]) if random.random() < 0.12 else ""
        start = history.plant(random, kind, target, test) if kind else RUNS
        for run in range(RUNS):
            status = "failed" if random.random() < (0.7 if run in history.outages else rate) else "passed"
            if start <= run < start + 15:
                status = {"failure": "failed"}.get(kind, kind)
            if status != "missing":
                history.add(run, target, test, status, 0.01)
    return history


def shared_causes(random: Random) -> History:
    """A few commits that each slow tests of many targets. The noisier tests become certain much later."""
    history = History()
    starts = random.sample(range(FIRST_FAULT, LAST_FAULT, 20), 3)
    for number in range(150):
        target, test = f"board{number // 5}", f"kernel{number}"
        usual, noise, step = random.uniform(1.5, 8), random.uniform(0.01, 0.12), random.uniform(1.5, 2)
        slows = random.choice(starts) if number % 5 == 0 else RUNS
        if slows < RUNS:
            history.faults.append(Fault("slower", target, test, slows))
        for run in range(RUNS):
            history.add(run, target, test, "passed", usual * random.lognormvariate(0, noise) * (step if run >= slows else 1))
    return history


def selective_runs(random: Random) -> History:
    """Each run picks a part of the tests, as when they are chosen by what changed. Some break for good."""
    history = History()
    shares = [random.uniform(0.1, 0.7) for _ in range(RUNS)]
    for number in range(200):
        target, test = f"suite{number // 50}", f"case{number}"
        breaks = history.plant(random, "failure", target, test) if random.random() < 0.05 else RUNS
        for run in range(RUNS):
            if random.random() < shares[run]:
                history.add(run, target, test, "failed" if run >= breaks else "passed", 0.01)
    return history


def unsteady_lab(random: Random) -> History:
    """Devices that are away for a run or three, so that their tests are skipped or left out, and real losses."""
    history = History()
    for device in range(20):
        target, shown_as = f"device{device}", random.choice(["skipped", "missing"])
        away = {first + run for first in range(4, RUNS) if random.random() < 0.02 for run in range(random.randint(1, 3))}
        for number in range(15):
            test = f"check{device}_{number}"
            kind = random.choice(["skipped", "missing"]) if random.random() < 0.04 else ""
            start = history.plant(random, kind, target, test) if kind else RUNS
            for run in range(RUNS):
                status = kind if run >= start else shown_as if run in away and number < 3 else "passed"
                if status != "missing":
                    history.add(run, target, test, status, 0.01)
    return history


def quick_spells(random: Random) -> History:
    """Slow-downs that last, on a pool with a few quick hosts that a job may get several times in a row."""
    history, hosts = History(), [1.0]
    for _ in range(RUNS):
        hosts.append(0.65 if random.random() < (0.6 if hosts[-1] < 1 else 0.05) else 1.0)
    for number in range(80):
        target, test = f"bench{number // 10}", f"query{number}"
        usual, noise = random.uniform(1.5, 8), random.uniform(0.02, 0.08)
        slows = history.plant(random, "slower", target, test) if number % 5 == 0 else RUNS
        for run in range(RUNS):
            history.add(run, target, test, "passed", usual * hosts[run] * random.lognormvariate(0, noise) * (1.5 if run >= slows else 1))
    return history


def wild_times(random: Random) -> History:
    """Tests that mostly wait for something else, which is slow for up to five runs on end."""
    history = History()
    for number in range(30):
        target, test = f"network{number}", f"fetch{number}"
        slows = history.plant(random, "slower", target, test) if number % 3 == 0 else RUNS
        spells = {first + run for first in range(RUNS) if random.random() < 0.012 for run in range(random.randint(1, 5))}
        for run in range(RUNS):
            seconds = 3 * random.lognormvariate(0, 0.3) * (3 if run in spells else 1)
            history.add(run, target, test, "passed", seconds * (5 if run >= slows else 1))
    return history


def renumbered_cases(random: Random) -> History:
    """Parameters that carry their place in a list, to the front of which cases are added. Some tests are deleted."""
    history = History()
    for number in range(20):
        target, additions = f"module{number}", random.sample(range(10, RUNS), 2)
        gone = history.plant(random, "missing", target, "test_plain") if number % 2 else RUNS
        for run in range(RUNS):
            values = [f"new{at}" for at in sorted(additions, reverse=True) if at <= run] + ["red", "green", "blue", "bold"]
            for test in [f"test_style[styles{place}-{value}]" for place, value in enumerate(values)] + ["test_plain"] * (run < gone):
                history.add(run, target, test, "passed", 0.01)
    return history


SIMULATIONS: dict[str, Callable[[Random], History]] = {
    "cloud runners": cloud_runners,
    "growing shards": growing_shards,
    "unreliable suite": unreliable_suite,
    "shared causes": shared_causes,
    "selective runs": selective_runs,
    "unsteady lab": unsteady_lab,
    "quick spells": quick_spells,
    "wild times": wild_times,
    "renumbered cases": renumbered_cases,
}
