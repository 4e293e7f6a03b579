"""Worker processes that can be stopped at once, and whose crash costs only the task in hand."""

import gc
import multiprocessing
import sqlite3
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from msgspec import Struct

from contrail.evidence.processes import can_fork
from contrail.index.schema import RuleFiles
from contrail.indexing.worker import WorkerContext
from contrail.model.origin import CancelledError, ContrailError
from contrail.signals import become_worker

T = TypeVar("T")
R = TypeVar("R")
_POLL = 0.1
_MOST_WORKERS = 60  # Windows cannot wait on more than 63 pipes at once.
_READY = "ready"
_NOT_STARTED = "A worker process could not be started. Check that security software lets Contrail start its workers."


class Crash(Struct, Generic[T]):
    """The result of a task that met a bug of ours, or whose worker died."""

    task: T
    cause: str = "the process stopped, perhaps for lack of memory"


def cause_of(bug: Exception) -> str:
    """The error's type and its place in the code. Its message is left out, since that could quote a secret."""
    frame = traceback.extract_tb(bug.__traceback__)[-1]
    return f"an error in Contrail ({type(bug).__name__} at {Path(frame.filename).name}, line {frame.lineno})"


def _attempt(function: Callable[[WorkerContext, T], R], worker: WorkerContext, task: T) -> R | Crash[T]:
    result: R | Crash[T]
    try:
        result = function(worker, task)
    except (CancelledError, OSError, sqlite3.OperationalError):  # These would fail every other task too.
        raise
    except Exception as bug:  # noqa: BLE001 - the indexer reports it, and goes on
        result = Crash(task, cause_of(bug))
    worker.flush()
    return result


class _Reporter:
    """Adds up the work that is done, since each message wakes the parent."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._amount, self._due = 0, 0.0

    def __call__(self, amount: int) -> None:
        self._amount += amount
        if time.monotonic() >= self._due:
            self.send()

    def send(self) -> None:
        self._pipe.send(self._amount)
        self._amount, self._due = 0, time.monotonic() + _POLL


def _serve(pipe: Connection, folder: Path, number: int, rules: RuleFiles, inherited: list[Connection]) -> None:
    for parents_end in inherited:
        parents_end.close()  # Or this worker would not notice the parent's death.
    gc.freeze()
    become_worker()
    gc.set_threshold(1_000_000, 50, 100)  # Records form no cycles, and millions are made.
    try:
        worker, tick = None, _Reporter(pipe)
        pipe.send(_READY)
        while True:
            function, task = pipe.recv()
            try:
                worker = worker or WorkerContext(folder, number, rules, tick)
                result = _attempt(function, worker, task)
                tick.send()
                pipe.send((result,))
                del result
                gc.collect(0)
            except (OSError, sqlite3.OperationalError) as error:
                pipe.send(error)
            except Exception:  # noqa: BLE001 - our own bug: it is raised again in the parent
                pipe.send(RuntimeError(f"A worker failed.\n{traceback.format_exc()}"))
    except (EOFError, OSError):
        return  # The parent has finished, or is gone.


class Pool:
    """With no workers started, tasks run in this process."""

    def __init__(self, folder: Path, rules: RuleFiles) -> None:
        self._folder = folder
        self._rules = rules
        self._numbers = count()
        self._workers: dict[Connection, multiprocessing.process.BaseProcess] = {}
        self._ready: set[Connection] = set()
        self._here: WorkerContext | None = None

    def grow(self, size: int) -> None:
        forks = can_fork()
        context: Any = multiprocessing.get_context("fork" if forks else "spawn")
        while len(self._workers) < min(size, _MOST_WORKERS):
            ours, theirs = context.Pipe()
            arguments = (theirs, self._folder, next(self._numbers), self._rules, [ours, *self._workers] * forks)
            process = context.Process(target=_serve, args=arguments, daemon=True)
            process.start()
            theirs.close()
            self._workers[ours] = process

    def here(self) -> WorkerContext:
        """That of this process."""
        self._here = self._here or WorkerContext(self._folder, next(self._numbers), self._rules, lambda _: None)
        return self._here

    def run(
        self, function: Callable[[WorkerContext, T], R], tasks: Iterable[T], tick: Callable[[int], None]
    ) -> Iterator[R | Crash[T]]:
        """Results as they come. `tick` gets the work reported, and 0 now and then, so that it can cancel."""
        if not self._workers:
            self.here().tick = tick
            yield from (_attempt(function, self.here(), task) for task in tasks)
            return
        waiting, busy = deque(tasks), dict[Connection, T]()
        finished: list[R | Crash[T]] = []
        while waiting or busy or finished:
            for pipe in [pipe for pipe in self._workers if pipe in self._ready and pipe not in busy][: len(waiting)]:
                busy[pipe] = waiting.popleft()
                try:
                    pipe.send((function, busy[pipe]))
                except OSError:
                    finished.append(self._replace(pipe, busy))
            yield from finished
            finished.clear()
            tick(0)
            watched = [*busy, *(self._starting() if waiting else ())]
            for pipe in cast(list[Connection], wait(watched, _POLL)) if watched else ():
                finished += self._receive(pipe, busy, tick)

    def close(self) -> None:
        for pipe, process in self._workers.items():
            process.kill()
            pipe.close()
        while self._workers:
            self._workers.popitem()[1].join()
        if self._here:
            self._here.close()

    def _starting(self) -> list[Connection]:
        """They get no task yet. On Windows, one that dies this early leaves its pipe open, and a send would hang."""
        pipes = [pipe for pipe in self._workers if pipe not in self._ready]
        if not all(self._workers[pipe].is_alive() for pipe in pipes):
            raise ContrailError(_NOT_STARTED)
        return pipes

    def _receive(self, pipe: Connection, busy: dict[Connection, T], tick: Callable[[int], None]) -> list[Any]:
        try:
            message = pipe.recv()
        except (EOFError, OSError):
            return [self._replace(pipe, busy)]
        if isinstance(message, BaseException):
            raise message
        if message == _READY:
            self._ready.add(pipe)
            return []
        if isinstance(message, int):
            tick(message)
            return []
        del busy[pipe]
        return list(message)

    def _replace(self, pipe: Connection, busy: dict[Connection, T]) -> Crash[T]:
        process = self._workers.pop(pipe)
        process.kill()
        process.join()
        pipe.close()
        if pipe not in self._ready:  # The fault is not the task's, and another worker would fare no better.
            raise ContrailError(_NOT_STARTED)
        self.grow(len(self._workers) + 1)
        return Crash(busy.pop(pipe))
