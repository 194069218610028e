#!/usr/bin/env python3
"""Times `ingest` (read, store, every rule) on JUnit reports.

usage: bench/ingest.py steady [TESTS [RUNS]]   against expat merely scanning the file; default 1000000 30
       bench/ingest.py worst [TESTS]           the bad cases at TESTS and at four times as many; default 100000

The program is $REGRESSBOT, or build/regressbot. Exits with 1 past twice a scan, 1.3 times the cost at half the history,
6 bytes a result or 400 MiB; or if four times the tests take over six times as long.
"""
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from xml.parsers import expat

import program


class Source:
    def __init__(self, folder: str) -> None:
        self.folder, self.report, self.config = Path(folder), Path(folder, "report.xml"), Path(folder, "regressbot.toml")
        self.config.write_text('[[source]]\nname = "ci"\ntype = "push"\n')

    def write(self, tests: int, seed: int, trouble: str = "") -> None:
        noise, per_target = Random(seed), tests if trouble == "one target" else 100
        with self.report.open("w") as out:
            out.write("<testsuites>\n")
            for first in range(0, tests, per_target):
                out.write(f'<testsuite name="//product/area{first // 5000}:checks{first}">\n')
                for test in range(first, first + per_target):
                    seconds = 0.001 * 1.6 ** (test * 7919 % 97 / 24) ** 2 * noise.uniform(0.94, 1.06)
                    name = f"keeps_record_{test % per_target}_" + ("unharmed" if trouble == "all renamed" else "unchanged")
                    word = "".join(chr(ord("a") + int(digit)) for digit in str(test)) if trouble == "all fail" else ""
                    end = f'><failure message="unknown column {word}"/></testcase>' if word else "/>"
                    out.write(f'<testcase classname="Storage{first}Test" name="{name}" time="{seconds:.3f}"{end}\n')
                out.write("</testsuite>\n")
            out.write("</testsuites>\n")

    def ingest(self) -> program.Finished:
        return program.run("ingest", self.report, "--source", "ci", "-c", self.config)

    def scan_seconds(self) -> float:
        with self.report.open("rb") as file:
            start = time.perf_counter()
            expat.ParserCreate().ParseFile(file)
            return time.perf_counter() - start

    def stored_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.folder.glob("regressbot.db*"))


def steady(tests: int = 1_000_000, runs: int = 30) -> bool:
    seconds, scans, sizes, peak = [], [], [], 0.0
    with tempfile.TemporaryDirectory() as folder:
        source = Source(folder)
        for run in range(runs):
            source.write(tests, run)
            finished = source.ingest()
            seconds.append(finished.seconds)
            scans.append(finished.seconds / source.scan_seconds())
            sizes.append(source.stored_bytes())
            peak = max(peak, finished.peak_mib)
    half, window = runs // 2, max(runs // 5, 1)
    ratio = statistics.median(scans[-window:])
    growth = ratio / statistics.median(scans[half - window:half])
    each = (sizes[-1] - sizes[half - 1]) / ((runs - half) * tests)
    print(f"{tests:,} tests, {runs} runs: {statistics.median(seconds[-window:]):.2f} s a run, {ratio:.2f}x a scan, "
          f"{growth:.2f}x the cost at half the history, {each:.1f} bytes a result, peak {peak:.0f} MiB")
    return ratio <= 2 and growth <= 1.3 and each <= 6 and peak <= 400


def slowest_troubled_run(trouble: str, tests: int) -> program.Finished:
    """Three calm runs, three troubled ones and two calm again, so that alerts open and resolve."""
    with tempfile.TemporaryDirectory() as folder:
        source, finished = Source(folder), []
        for seed, (kind, runs) in enumerate([("", 3), (trouble, 3), ("", 2)]):
            source.write(tests, seed, trouble if trouble == "one target" else kind)
            finished += [source.ingest() for _ in range(runs)]
    return max(finished[3:], key=lambda run: run.seconds)


def worst(tests: int = 100_000) -> bool:
    is_linear = True
    for trouble in "all fail", "all renamed", "one target":
        small, large = slowest_troubled_run(trouble, tests), slowest_troubled_run(trouble, 4 * tests)
        print(f"{trouble:11} {tests:,} tests {small.seconds:.2f} s, {4 * tests:,} tests {large.seconds:.2f} s "
              f"({large.seconds / small.seconds:.1f}x) and {large.peak_mib:.0f} MiB")
        is_linear = is_linear and large.seconds <= 6 * small.seconds
    return is_linear


if __name__ == "__main__":
    modes: dict[str, Callable[..., bool]] = {"steady": steady, "worst": worst}
    if len(sys.argv) < 2 or sys.argv[1] not in modes:
        sys.exit(__doc__)
    sys.exit(0 if modes[sys.argv[1]](*map(int, sys.argv[2:])) else 1)
