#!/usr/bin/env python3
"""Times `gate` on a pull request's run, from the client's start to its exit, against a daemon with a long history.

usage: bench/gate.py [TESTS [RUNS [FOLDER]]]   default 100000 5000; a FOLDER keeps the history for the next time

The program is $REGRESSBOT, or build/regressbot. Exits with 1 if a verdict is wrong, or takes a second or more.
"""
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import program
from ingest import Source

DIFFERENT_REPORTS = 7
FLAKY_TESTS = 50
TOKEN = "a-token-for-the-benchmark"


def failing(report: str, tests: range, error: str) -> str:
    """The report with those of its cases, counted from 0, failing."""
    lines = report.split("\n")
    cases = [number for number, line in enumerate(lines) if line.startswith("<testcase")]
    for test in tests:
        lines[cases[test]] = lines[cases[test]].removesuffix("/>") + f'><failure message="{error}"/></testcase>'
    return "\n".join(lines)


def flaky_tests(tests: int) -> range:
    return range(0, tests, max(tests // FLAKY_TESTS, 20))


def record_history(source: Source, tests: int, runs: int) -> None:
    """Each flaky test fails in one run of seven."""
    for seed in range(DIFFERENT_REPORTS):
        source.write(tests, seed)
        report = failing(source.report.read_text(), flaky_tests(tests)[seed::DIFFERENT_REPORTS], "no answer on port 80")
        (source.folder / f"{seed}.xml").write_text(report)
    for run in range(1, runs + 1):
        program.run("ingest", source.folder / f"{run % DIFFERENT_REPORTS}.xml", "--source", "ci", "--run", str(run),
                    "--branch", "main", "--commit", f"{run:07x}" * 5, "-c", source.config)


@contextmanager
def daemon(source: Source) -> Iterator[str]:
    source.config.write_text(f'{source.config.read_text()}[web]\nlisten = "127.0.0.1:0"\ntoken = "{TOKEN}"\n')
    log = source.folder / "daemon.log"
    with log.open("w") as errors:
        process = subprocess.Popen([program.PROGRAM, "run", "-c", source.config], stdout=subprocess.DEVNULL, stderr=errors)
    try:
        while not (address := re.search(r"the dashboard is at (\S+)", log.read_text())):
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        yield address[1]
    finally:
        process.terminate()
        process.wait()


def ask_gate(server: str, report: Path, pull: int, base: int) -> tuple[float, int, int]:
    """The seconds that it takes, and how many failures block and are excused."""
    start = time.perf_counter()
    reply = subprocess.run([program.PROGRAM, "gate", report, "--source", "ci", "--server", server, "--json", "--pr", str(pull),
                            "--commit", f"f{pull:039x}", "--base", f"{base:07x}" * 5],
                           env=os.environ | {"REGRESSBOT_TOKEN": TOKEN}, stdout=subprocess.PIPE)
    seconds = time.perf_counter() - start
    verdict = json.loads(reply.stdout)
    return seconds, len(verdict["blocking"]), len(verdict["excused"])


def measure(folder: str, tests: int, runs: int) -> bool:
    source = Source(folder)
    if not (source.folder / "regressbot.db").exists():
        record_history(source, tests, runs)
    source.write(tests, DIFFERENT_REPORTS)
    green, flakes = source.report.read_text(), flaky_tests(tests)[:3]
    cases = {"every test passes": (green, runs, (0, 0)),
             "3 flakes and 100 new failures": (failing(failing(green, flakes, "no answer on port 443"),
                                                       range(1, tests, tests // 100), "the total is wrong"), runs, (100, 3)),
             "3 flakes, on the oldest base": (failing(green, flakes, "no answer on port 443"), 1, (0, 3))}
    is_good, pull = True, time.time_ns() // 1000
    with daemon(source) as server:
        for name, (report, base, expected) in cases.items():
            source.report.write_text(report)
            answers = [ask_gate(server, source.report, pull := pull + 1, base) for _ in range(5)]
            seconds = statistics.median(answer[0] for answer in answers)
            is_right = all(answer[1:] == expected for answer in answers)
            print(f"{tests:,} tests, {runs:,} runs, {name}: {seconds:.2f} s" + ("" if is_right else f"; wrong: {answers}"))
            is_good = is_good and is_right and seconds < 1
    return is_good


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:3]] + [100_000, 5000][len(sys.argv[1:3]):]
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if measure(sys.argv[3] if len(sys.argv) > 3 else scratch, sizes[0], sizes[1]) else 1)
