"""The one way in which starts, chains, replicas and trials are spread over workers."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from tqdm import tqdm

Task = TypeVar("Task")
Result = TypeVar("Result")


def stream(seed: int, *index: int) -> np.random.Generator:
    """The random numbers of one start, chain or replica, whichever worker runs it."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=index))


def usable_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Runner:
    """Runs independent tasks. Their results never depend on where they ran.

    Attributes:
        workers: Threads to use; None for all cores.
        executor: Runs the tasks instead, if given.
    """

    workers: int | None = None
    executor: Executor | None = None

    def map(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], label: str | None = None
    ) -> list[Result]:
        """`work` on each task, in order. With a label, long runs show progress on a terminal.

        For other processes to take part, `work` and the tasks must pickle, and `work` must
        return all that it changes.
        """
        threads = min(self.workers or usable_cores(), len(tasks))
        with ExitStack() as stack:
            executor = self.executor
            if executor is None and threads > 1:
                executor = ThreadPoolExecutor(threads)
                stack.callback(executor.shutdown, cancel_futures=True)
            results = executor.map(work, tasks) if executor else map(work, tasks)
            if label is None:
                return list(results)
            return list(tqdm(results, label, len(tasks), leave=False, delay=1, disable=None))
