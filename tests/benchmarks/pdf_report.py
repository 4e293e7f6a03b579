"""Times PDF reports of long transcripts: `python -m tests.benchmarks.pdf_report [SESSIONS...]`. POSIX only.

Each size runs in a process of its own, so that its peak memory is its own. Indexing is not timed.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from pypdf import PdfReader

from contrail.case import Case
from contrail.demo.log import LogWriter
from contrail.reports import Options, Section, export
from tests.helpers import Evidence

TURNS = 20
SIZES = (50, 250)
SOURCE = "".join(f"value_{number} = compute({number})\n" for number in range(12))
REPLY = (
    "The totals differed because `invoice_total` rounded **every line** before adding them up, so that the errors"
    " accumulated over long invoices. It now rounds once, at the end."
    "\n\n- All 24 tests pass.\n- The changelog has an entry."
)


def write_home(evidence, sessions):
    for number in range(sessions):
        log = LogWriter(f"{number:08x}-0000-4000-8000-000000000000")
        log.start()
        for turn in range(TURNS):
            path = f"/home/demo/project/services/billing/ledger/totals_{number}_{turn}.py"
            log.prompt(f"Invoice {number}-{turn} is a penny out. Find the cause, fix it and run the tests.")
            log.edit(path, SOURCE, "compute(6)", f"compute({number + turn})")
            log.shell(f"pytest -q tests/test_totals_{number}_{turn}.py", "24 passed")
            log.reply(f"{number}-{turn}: {REPLY}")
        evidence.add(f"session-state/{log.id}/events.jsonl", bytes(log))


def spent():
    """CPU seconds of this process and its children, and the peak megabytes of it and of its largest child."""
    usages = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    unit = 1 if sys.platform == "darwin" else 1024
    return sum(use.ru_utime + use.ru_stime for use in usages), sum(use.ru_maxrss for use in usages) * unit / 1e6


def measure(sessions, sections):
    with tempfile.TemporaryDirectory() as folder:
        evidence = Evidence(Path(folder, "evidence"))
        write_home(evidence, sessions)
        with Case.open([evidence.root], workers=0) as case:
            (before, _), started = spent(), time.perf_counter()
            written = export(case, Path(folder, "report.pdf"), Options(sections=frozenset(sections)))
            wall, (after, peak) = time.perf_counter() - started, spent()
        pages = sum(len(PdfReader(path).pages) for path in written)
    return f"{pages:6,} pages {len(written):2} volumes {after - before:6.1f} s CPU {wall:6.1f} s wall {peak:5.0f} MB"


def main():
    for sessions in map(int, sys.argv[1:] or SIZES):
        for name, sections in (("transcripts", [Section.TRANSCRIPTS]), ("every section", list(Section))):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(f"{sessions:5} sessions, {name:14}", pool.submit(measure, sessions, sections).result())


if __name__ == "__main__":
    main()
