#!/usr/bin/env python3
"""Measures the peak memory of polling many sources that all have a large new report at once.

usage: bench/large_sources.py [SOURCES [TESTS [CASE...]]]   default 32 200000, and every case

The program is $REGRESSBOT, or build/regressbot. Each case starts with an empty database. `run --once` takes a first
report from every source, and then `run` takes a second. A slow server takes four seconds to send a report.
Exits with 1 if either passes 400 MiB.
"""
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import program

GOAL_MIB = 400
SHARDS = 8
SLOW_BYTES_A_SECOND = 5_000_000
SHARD_URLS = json.dumps([f"SERVER/slow/shard{shard}.xml" for shard in range(SHARDS)])
CASES = {
    "page": 'type = "page"\nurl = "SERVER/report.xml"',
    "slow-page": 'type = "page"\nurl = "SERVER/slow/report.xml"',
    "slow-pages": f'type = "page"\nurls = {SHARD_URLS}',
    "slow-bucket": 'type = "bucket"\nurl = "gs://ci/job"\napi = "SERVER/slow"\nartifacts = ["shard*.xml"]',
    "directory": 'type = "directory"\npath = "report.xml"',
    "command": 'type = "command"\ncommand = ["cat", "report.xml"]',
}


def write_report(path: Path, tests: range, run: int) -> None:
    with path.open("w") as out:
        out.write("<testsuites>\n")
        for first in tests[::100]:
            out.write(f'<testsuite name="//product/area{first // 5000}:checks{first}">\n')
            for test in range(first, min(first + 100, tests.stop)):
                out.write(f'<testcase classname="product.Storage{first}Test" name="keeps_record_{test % 100}_unchanged" '
                          f'time="0.{test % 97:02}{run}"/>\n')
            out.write("</testsuite>\n")
        out.write("</testsuites>\n")


class Reports(BaseHTTPRequestHandler):
    """Serves the files of `folder`, also as the objects of each build in a GCS bucket."""
    folder = Path()
    builds = 0

    @staticmethod
    def publish(tests: int, run: int) -> None:
        write_report(Reports.folder / "report.xml", range(tests), run)
        for shard in range(SHARDS):
            write_report(Reports.folder / f"shard{shard}.xml",
                         range(tests * shard // SHARDS, tests * (shard + 1) // SHARDS), run)
        Reports.builds = run

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        name, query = unquote(url.path).rsplit("/", 1)[1], parse_qs(url.query)
        self.send_response(200)
        self.end_headers()
        if name.endswith(".xml"):
            self.send_file(self.folder / name, is_slow=url.path.startswith("/slow"))
        elif name.endswith(".json"):
            self.send_json({"timestamp": int(time.time()), "passed": True})
        elif "delimiter" in query:
            self.send_json({"prefixes": [f"job/{build + 1}/" for build in range(self.builds)]})
        else:
            self.send_json({"items": [{"name": f"{query['prefix'][0]}shard{shard}.xml"} for shard in range(SHARDS)]})

    def send_json(self, value: object) -> None:
        self.wfile.write(json.dumps(value).encode())

    def send_file(self, path: Path, is_slow: bool) -> None:
        with path.open("rb") as file:
            while piece := file.read(1 << 16):
                self.wfile.write(piece)
                if is_slow:
                    time.sleep(len(piece) / SLOW_BYTES_A_SECOND)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


def peak_mib_until_taken(config: Path, sources: int, words: list[str]) -> float:
    """Runs the program until it has logged a run of each source."""
    with subprocess.Popen([program.PROGRAM, "-c", config, *words], stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE, text=True) as child:
        assert child.stderr
        taken = 0
        for line in child.stderr:
            taken += ", 0 failed" in line
            if taken == sources or "error" in line.lower():
                break
        if "--once" not in words or taken < sources:
            child.terminate()
        child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if taken < sources or child.returncode != 0:
        sys.exit(f"regressbot took {taken} of {sources} runs and exited with {child.returncode}: {line}")
    return float(usage.ru_maxrss) / 1024


def measure(case: str, sources: int, tests: int, server: str) -> bool:
    figures, peak = [], 0.0
    with tempfile.TemporaryDirectory() as folder:
        Reports.folder, config = Path(folder), Path(folder, "regressbot.toml")
        config.write_text("".join(f'[[source]]\nname = "s{number}"\nevery = "1h"\n{CASES[case]}\n'
                                  for number in range(sources)).replace("SERVER", server))
        for run, words in (1, "run --once"), (2, "run"):
            Reports.publish(tests, run)
            start = time.perf_counter()
            mib = peak_mib_until_taken(config, sources, words.split())
            figures.append(f"{words} {mib:.0f} MiB in {time.perf_counter() - start:.0f} s")
            peak = max(peak, mib)
    print(f"{case:11} {', '.join(figures)}", flush=True)
    return peak < GOAL_MIB


def main() -> int:
    sources = int(sys.argv[1]) if len(sys.argv) > 1 else 32
    tests = int(sys.argv[2]) if len(sys.argv) > 2 else 200_000
    cases = sys.argv[3:] or list(CASES)
    if not set(cases) <= set(CASES):
        sys.exit(f"the cases are {', '.join(CASES)}")
    server = Server(("127.0.0.1", 0), Reports)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"{sources} sources of {tests:,} tests")
    met = [measure(case, sources, tests, f"http://127.0.0.1:{server.server_port}") for case in cases]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
