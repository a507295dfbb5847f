"""The one way in which starts, chains, replicas and trials are spread over workers."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any

import numpy as np
from tqdm import tqdm

from noansatz.methods.agenda import Agenda, Due, Job
from noansatz.methods.blas import one_blas_thread
from noansatz.methods.checkpoints import Checkpoint
from noansatz.methods.threads import in_background


def stream(seed: int, *index: int) -> np.random.Generator:
    """The random numbers of one start, chain or replica, whichever worker runs it."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=index))


def usable_cores() -> int:
    """The cores that this process may use."""
    return os.process_cpu_count() or 1


@dataclass(frozen=True)
class Runner:
    """Runs independent tasks. Their results never depend on where they ran.

    Attributes:
        workers: Threads to use; None for all cores.
        executor: Runs the tasks instead, if given.
        checkpoint: Keeps each result, and gives back those of an earlier run.
    """

    workers: int | None = None
    executor: Executor | None = None
    checkpoint: Checkpoint | None = None

    def map[Task, Result](
        self, work: Callable[[Task], Result], tasks: Sequence[Task], label: str | None = None
    ) -> list[Result]:
        """`work` on each task, in order. With a label, long runs show progress on a terminal.

        For other processes to take part, `work` and the tasks must pickle, and `work` must
        return all that it changes. For a checkpoint, `archive` must be able to store that.
        """

        def job() -> Job[list[Result]]:
            return (yield [partial(work, task) for task in tasks])

        return self.run([job()], len(tasks), label)[0]

    def run[Result](
        self, jobs: Sequence[Job[Result]], tasks: int, label: str | None = None
    ) -> list[Result]:
        """The outcomes of jobs that go in stages, with about this many tasks in all.

        No job waits for another. The earlier ones go first, so put the longest there. The tasks
        must be fit to travel, as in `map`.
        """
        with ExitStack() as stack:
            count: Callable[[int], Any] = int
            if label is not None:
                bar = tqdm(None, label, tasks, leave=False, delay=1, disable=None)
                count = stack.enter_context(bar).update
            agenda = Agenda(jobs, self.checkpoint, count)
            if self.executor is None:
                _Crew(agenda).work(min(self.workers or usable_cores(), tasks))
            else:
                _delegate(agenda, self.executor)
        return [agenda.outcomes[number] for number in range(len(jobs))]


class _Crew:
    """Threads that help themselves to tasks. The caller is one, so none wakes just to hand out."""

    def __init__(self, agenda: Agenda) -> None:
        self._agenda, self._changed, self._stopped = agenda, threading.Condition(), False

    def work(self, threads: int) -> None:
        helpers = []
        with one_blas_thread():
            try:
                for _ in range(threads - 1):
                    helpers.append(in_background(partial(_alone, self._serve)))
                self._serve()
            finally:
                self._stop()
                wait(helpers)
        for helper in helpers:
            helper.result()

    def _serve(self) -> None:
        try:
            while due := self._next():
                result = due.task()
                with self._changed:
                    self._agenda.record(due, result)
                    self._changed.notify_all()
        finally:
            self._stop()

    def _next(self) -> Due | None:
        with self._changed:
            while not (self._stopped or self._agenda.is_done):
                if due := self._agenda.take():
                    return due
                self._changed.wait()
        return None

    def _stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()


def _delegate(agenda: Agenda, executor: Executor) -> None:
    running: dict[Future[Any], Due] = {}
    finished: SimpleQueue[Future[Any]] = SimpleQueue()
    try:
        while not agenda.is_done:
            while due := agenda.take():
                running[future := executor.submit(_alone, due.task)] = due
                future.add_done_callback(finished.put)
            future = finished.get()
            agenda.record(running.pop(future), future.result())
    finally:
        for future in running:
            future.cancel()


def _alone[Result](task: Callable[[], Result]) -> Result:
    with one_blas_thread():
        return task()
