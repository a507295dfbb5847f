"""The one way in which starts, chains, replicas and trials are spread over workers."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from tqdm import tqdm

from noansatz.methods.blas import one_blas_thread
from noansatz.methods.checkpoints import Checkpoint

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
        checkpoint: Keeps each result, and gives back those of an earlier run.
    """

    workers: int | None = None
    executor: Executor | None = None
    checkpoint: Checkpoint | None = None

    def map(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], label: str | None = None
    ) -> list[Result]:
        """`work` on each task, in order. With a label, long runs show progress on a terminal.

        For other processes to take part, `work` and the tasks must pickle, and `work` must
        return all that it changes. For a checkpoint, `archive` must be able to store that.
        """
        kept = self.checkpoint.next_round() if self.checkpoint else None
        results: dict[int, Result] = kept.read() if kept else {}
        waiting = {index: task for index, task in enumerate(tasks) if index not in results}
        with closing(self._finish(partial(_alone, work), waiting)) as finished:
            shown = finished if label is None else _progress(finished, label, len(waiting))
            for index, result in shown:
                results[index] = result
                if kept:
                    kept.write(index, result)
        return [results[index] for index in range(len(tasks))]

    def _finish(self, work: Callable[[Task], Any], tasks: Mapping[int, Task]) -> Any:
        """Each task's index and result, as it is done."""
        threads = min(self.workers or usable_cores(), len(tasks))
        with ExitStack() as stack:
            executor = self.executor
            if executor is None:
                stack.enter_context(one_blas_thread())
                if threads <= 1:
                    yield from ((index, work(task)) for index, task in tasks.items())
                    return
                executor = stack.enter_context(ThreadPoolExecutor(threads))
            futures = {executor.submit(work, task): index for index, task in tasks.items()}
            stack.callback(lambda: [future.cancel() for future in futures])
            yield from ((futures[future], future.result()) for future in as_completed(futures))


def _alone(work: Callable[[Task], Result], task: Task) -> Result:
    with one_blas_thread():
        return work(task)


def _progress(results: Iterator[Any], label: str, total: int) -> Any:
    return tqdm(results, label, total, leave=False, delay=1, disable=None)
