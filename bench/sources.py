#!/usr/bin/env python3
"""Measures one daemon that polls many pages which never change.

usage: bench/sources.py [SOURCES [POLLS]]   The program is $REGRESSBOT, or build/regressbot.

The pages are polled every two seconds, so that the polls pass quickly. The share of a core is worked out from the cost
of a poll and that of an idle daemon, for sources that are polled once a minute. The server gives no ETag, so each poll
fetches a whole page. Exits with 1 if the daemon passes 100 MiB or 2% of a core, or grows by a tenth.
"""
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

GOAL_MIB = 100
GOAL_PERCENT = 2
IDLE_SECONDS = 20
PAGE = ("Status\tTest\tStart time\tRun time\n" +
        "".join(f"Passed\tSuite.test{number}\tJan 6, 11:55 AM\t0.{number % 10}s\n" for number in range(250))).encode()


class Pages(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = 1 << 16
    served = 0

    def do_GET(self) -> None:
        Pages.served += 1
        self.send_response(200)
        self.send_header("Content-Length", str(len(PAGE)))
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, format: str, *args: object) -> None:
        pass


@dataclass
class Sample:
    polls: int
    cpu_seconds: float
    mib: float
    peak_mib: float
    threads: int


def sample_after(daemon: subprocess.Popen[bytes], polls: int) -> Sample:
    while Pages.served < polls:
        if daemon.poll() is not None:
            sys.exit(f"the daemon exited with {daemon.returncode}")
        time.sleep(0.05)
    stat = Path(f"/proc/{daemon.pid}/stat").read_text().rsplit(")", 1)[1].split()
    status = dict(line.split(":", 1) for line in Path(f"/proc/{daemon.pid}/status").read_text().splitlines())
    return Sample(polls=Pages.served, cpu_seconds=(int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK"),
                  mib=int(status["VmRSS"].split()[0]) / 1024, peak_mib=int(status["VmHWM"].split()[0]) / 1024,
                  threads=int(status["Threads"]))


def start_daemon(folder: Path, port: int, sources: int, every: str) -> subprocess.Popen[bytes]:
    config = folder / "regressbot.toml"
    config.write_text("".join(f'[[source]]\nname = "s{number}"\ntype = "page"\nevery = "{every}"\n'
                              f'url = "http://127.0.0.1:{port}/{number}"\n' for number in range(sources)))
    Pages.served = 0
    program = os.environ.get("REGRESSBOT", "build/regressbot")
    return subprocess.Popen([program, "-c", config, "run"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def main() -> int:
    sources = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    polls = int(sys.argv[2]) if len(sys.argv) > 2 else 10_000
    server = ThreadingHTTPServer(("127.0.0.1", 0), Pages)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        with start_daemon(Path(folder), server.server_port, sources, "2s") as daemon:
            try:
                first = sample_after(daemon, 4 * sources)
                last = sample_after(daemon, first.polls + polls)
            finally:
                daemon.terminate()
        with start_daemon(Path(folder), server.server_port, sources, "1h") as daemon:
            try:
                sample_after(daemon, sources)
                time.sleep(1)
                before = sample_after(daemon, 0)
                time.sleep(IDLE_SECONDS)
                idle = (sample_after(daemon, 0).cpu_seconds - before.cpu_seconds) / IDLE_SECONDS
            finally:
                daemon.terminate()
    poll_seconds = (last.cpu_seconds - first.cpu_seconds) / (last.polls - first.polls)
    percent = 100 * (idle + poll_seconds * sources / 60)
    print(f"{sources} sources, {last.threads} threads")
    print(f"memory: {first.mib:.1f} MiB, and {last.mib:.1f} MiB after {last.polls - first.polls:,} more polls; "
          f"peak {last.peak_mib:.1f} MiB")
    print(f"CPU: {100 * idle:.2f}% idle and {1000 * poll_seconds:.2f} ms a poll, "
          f"so {percent:.2f}% of a core with each polled once a minute")
    return int(last.peak_mib >= GOAL_MIB or percent >= GOAL_PERCENT or last.mib > 1.1 * first.mib)


if __name__ == "__main__":
    sys.exit(main())
