"""The process in which the image libraries run, so that their crash or hang does not end Contrail."""

import errno
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from types import GeneratorType
from typing import Any, ParamSpec, TypeVar

from contrail.evidence.processes import can_fork

P = ParamSpec("P")
T = TypeVar("T")
PATIENCE = 120.0
"""The seconds after which a worker that has said nothing is taken to hang."""
LIBRARY_ERRORS = (OSError, RuntimeError, ValueError, OverflowError, MemoryError, SystemError)
UNREADABLE = "the image is damaged or incomplete there"
_POLL = 0.2
_ITEM, _END, _ERROR = range(3)
passwords: list[str] = []
"""In a worker, the BitLocker passwords that came with the latest call."""


class WorkerLostError(OSError):
    """The worker crashed or hung. The next call starts another."""


def refused(words: str) -> OSError:
    """An error whose words reach the examiner. A library's own are lists of its functions' names."""
    return OSError(errno.EIO, words)


def _serve(pipe: Connection, inherited: Connection | None) -> None:
    if inherited:
        inherited.close()  # Or this worker would not notice the parent's death.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["TZ"] = "UTC"  # FAT's times have no zone, and must not depend on the examiner's.
    if sys.platform != "win32":
        time.tzset()
    try:
        while True:
            for message in _answers(*pipe.recv()):
                pipe.send(message)
    except (EOFError, OSError):
        os._exit(0)  # The parent is gone, and a scan's threads are not waited for.


def _answers(function: Callable[..., Any], arguments: Any, named: Any, keys: list[str]) -> Iterator[tuple[int, Any]]:
    passwords[:] = keys
    try:
        result = function(*arguments, **named)
        if isinstance(result, GeneratorType):
            yield from ((_ITEM, item) for item in result)
            result = None
        yield _END, result
    except LIBRARY_ERRORS as error:
        yield _ERROR, getattr(error, "strerror", None) or UNREADABLE


class ImageWorker:
    """Calls functions in one process. `waiting` is called while an answer is awaited, and may cancel."""

    def __init__(self, waiting: Callable[[], None], keys: Sequence[str] = ()) -> None:
        self._waiting, self.keys = waiting, keys
        self._running: tuple[Connection, multiprocessing.process.BaseProcess] | None = None

    def call(self, function: Callable[P, T], *arguments: P.args, **named: P.kwargs) -> T:
        """Raises OSError for whatever the image does to the function."""
        result: T = self._receive(self._send(function, arguments, named))[1]
        return result

    def each(self, function: Callable[P, Iterator[T]], *arguments: P.args, **named: P.kwargs) -> Iterator[T]:
        """For a generator, which must be run to its end before the next call."""
        pipe = self._send(function, arguments, named)
        while (message := self._receive(pipe))[0] == _ITEM:
            yield message[1]

    def close(self) -> None:
        if self._running:
            (pipe, process), self._running = self._running, None
            process.kill()
            process.join()
            pipe.close()

    def _send(self, *request: object) -> Connection:
        if self._running is None:
            forks = can_fork()
            context: Any = multiprocessing.get_context("fork" if forks else "spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, ours if forks else None), daemon=True)
            process.start()
            theirs.close()
            self._running = ours, process
        try:
            self._running[0].send((*request, list(self.keys)))
        except OSError:
            raise self._lost("crashed") from None
        return self._running[0]

    def _receive(self, pipe: Connection) -> tuple[int, Any]:
        waited = 0.0  # Counted, not timed, so that a computer's sleep is no hang.
        try:
            while waited < PATIENCE and not pipe.poll(_POLL):
                waited += _POLL
                self._waiting()
            message: tuple[int, Any] | None = pipe.recv() if waited < PATIENCE else None
        except (EOFError, OSError):
            raise self._lost("crashed") from None
        if message is None:
            raise self._lost(f"gave no answer for {PATIENCE:.0f} seconds")
        if message[0] == _ERROR:
            raise refused(message[1])
        return message

    def _lost(self, words: str) -> WorkerLostError:
        self.close()
        return WorkerLostError(errno.EIO, f"the library that reads it {words}")
