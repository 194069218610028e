#!/usr/bin/env python3
"""Shows that the cost of a run does not grow with the age of the history.

usage: bench/age.py late [TESTS [RUNS]]    a late run, and a change of settings; default 100000 5000
       bench/age.py names [NAMES [RUNS]]   that many new names in each run, keeping 50 runs; default 1000 1000

The program is $REGRESSBOT, or build/regressbot. Exits with 1 if a run that is three late takes over three times as long
as one in order, if another source waits over a second, or if new names make a run 1.5 times as slow or as large.
"""
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import program
from ingest import Source

DIFFERENT_REPORTS = 7
SOURCES = '[[source]]\nname = "ci"\ntype = "push"\n[[source]]\nname = "other"\ntype = "push"\n'


def write_report(path: Path, names: list[str]) -> None:
    cases = "".join(f'<testcase name="{name}" time="0.01"/>\n' for name in names)
    path.write_text(f'<testsuite name="app">\n{cases}</testsuite>\n')


def beside_another_source(source: Source, job: Callable[[], float]) -> tuple[float, float]:
    """The seconds that the job takes, and the longest that a small run of another source takes meanwhile."""
    small = source.folder / "small.xml"
    write_report(small, ["one"])
    with ThreadPoolExecutor(1) as pool:
        running, longest = pool.submit(job), 0.0
        while not longest or not running.done():
            longest = max(longest, program.run("ingest", small, "--source", "other", "-c", source.config).seconds)
        return running.result(), longest


def late(tests: int = 100_000, runs: int = 5000) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        source = Source(folder)
        source.config.write_text(SOURCES)
        for seed in range(DIFFERENT_REPORTS):
            source.write(tests, seed)
            shutil.move(source.report, source.folder / f"{seed}.xml")

        def take(build: int) -> float:
            """Builds are numbered in steps of two, so that a late one fits between any two."""
            report = source.folder / f"{build % DIFFERENT_REPORTS}.xml"
            return program.run("ingest", report, "--source", "ci", "--run", str(build), "-c", source.config).seconds

        history = [take(2 * run) for run in range(1, runs + 1)]
        newest, in_order, three_late = 2 * runs, [], []
        for _ in range(7):
            in_order += [take(newest := newest + 2) for _ in range(5)]
            three_late.append(take(newest - 5))
        usual, ratio = statistics.median(in_order), statistics.median(three_late) / statistics.median(in_order)
        print(f"{tests:,} tests, {runs:,} runs: {usual:.2f} s in order ({statistics.median(history[20:60]):.2f} s at run 40), "
              f"{ratio:.1f}x that when three late")

        far = min(runs // 2, 150)
        seconds, wait_for_late = beside_another_source(source, lambda: take(newest - 2 * far - 1))
        print(f"a run that is {far} late: {seconds:.1f} s, while another source's took at most {wait_for_late:.2f} s")
        source.config.write_text(SOURCES + "[rules.slower]\nmin_ratio = 1.15\n")
        seconds, wait_for_settings = beside_another_source(source, lambda: take(newest + 2))
        print(f"a change of settings: {seconds:.1f} s, while another source's took at most {wait_for_settings:.2f} s")
    return ratio <= 3 and max(wait_for_late, wait_for_settings) <= 1


def names(new_names: int = 1000, runs: int = 1000) -> bool:
    finished, sizes = [], []
    with tempfile.TemporaryDirectory() as folder:
        source = Source(folder)
        source.config.write_text(SOURCES + '[retention]\nruns = 50\n[log]\nlevel = "error"\n')
        for run in range(runs):
            write_report(source.report, [f"steady_{test}" for test in range(new_names)]
                         + [f"generated[{run}-{test}]" for test in range(new_names if run else 0)])
            finished.append(source.ingest())
            if run % 10 == 9:
                program.run("run", "--once", "-c", source.config)  # applies retention, as a daemon does hourly
            sizes.append(source.stored_bytes() / 2**20)
    figures = []
    for end in 150, runs:
        recent = finished[end - 50:end]
        figures.append((statistics.median(each.seconds for each in recent), max(each.peak_mib for each in recent)))
        print(f"{new_names:,} new names a run, after {end:,} runs: {figures[-1][0]:.3f} s a run, "
              f"peak {figures[-1][1]:.0f} MiB, database {sizes[end - 1]:.1f} MiB")
    return all(later <= 1.5 * earlier for earlier, later in zip(*figures))


if __name__ == "__main__":
    modes: dict[str, Callable[..., bool]] = {"late": late, "names": names}
    if len(sys.argv) < 2 or sys.argv[1] not in modes:
        sys.exit(__doc__)
    sys.exit(0 if modes[sys.argv[1]](*map(int, sys.argv[2:])) else 1)
