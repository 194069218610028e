"""Runs the program under test: $REGRESSBOT, or build/regressbot."""
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAM = os.environ.get("REGRESSBOT", "build/regressbot")


@dataclass
class Finished:
    output: bytes
    seconds: float
    peak_mib: float


def run(*arguments: str | Path) -> Finished:
    """The peak counts this process's own size at the moment of the call, so keep that small where it matters."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = subprocess.Popen([PROGRAM, *arguments], stdout=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            sys.exit(f"regressbot {arguments[0]} exited with {child.returncode}")
        output.seek(0)
        return Finished(output.read(), seconds, usage.ru_maxrss / 1024)
