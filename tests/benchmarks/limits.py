"""Runs each case of tests/excess.py at full size through `contrail-cli export`, under caps on memory and time.

    python -m tests.benchmarks.limits [CASE ...]

It needs Linux, and the `device` case needs root. Memory is the peak of the largest process.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.excess import CASES, faults, source_of

MEMORY = 4 * 10**9
SECONDS = 120


def apart(function, *arguments, **options):
    """Call in another process, since a child starts with its parent's peak of memory."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments, **options).result()


def faults_in(name, output):
    return faults(name, json.loads(output.read_bytes()))


def measure(name, folder):
    """CPU seconds, megabytes and faults."""
    try:
        source = apart(source_of, name, folder, full=True)
    except PermissionError as error:
        return 0, 0, [f"cannot be made here: {error}"]
    output = folder / "export.json"
    process = subprocess.Popen(
        [sys.executable, "-m", "contrail.cli", "export", source, "-o", output],
        stdout=subprocess.DEVNULL,
        env=os.environ | {"TMPDIR": str(folder)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
        start_new_session=True,
    )
    timer = threading.Timer(SECONDS, os.killpg, (process.pid, signal.SIGKILL))
    timer.start()
    _, status, usage = os.wait4(process.pid, 0)
    timer.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    found = [f"exit status {process.returncode}"] if status else apart(faults_in, name, output)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 10**6, found


def main(names):
    failed = False
    for name in names or CASES:
        with tempfile.TemporaryDirectory() as folder:
            seconds, megabytes, found = measure(name, Path(folder))
        print(f"{name:24}{seconds:6.1f} CPU s{megabytes:7,.0f} MB  {'; '.join(found)[:300] or 'ok'}", flush=True)
        failed |= bool(found)
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
