"""Which tasks are due, for jobs whose later tasks depend on the results of earlier ones."""

import heapq
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from noansatz.methods.checkpoints import Checkpoint, Round

type Job[Outcome] = Generator[Sequence[Callable[[], Any]], list[Any], Outcome]
"""Yields independent tasks, is sent their results, and so on, until it returns its outcome."""


class Due(NamedTuple):
    """A task, with the number of its job and its own number in that job."""

    job: int
    number: int
    task: Callable[[], Any]


@dataclass
class _Course:
    """How far a job is: the numbers of its present tasks, and how many have no result yet."""

    job: Job[Any]
    kept: Round | None
    results: dict[int, Any]
    present: range = field(default=range(0))
    missing: int = 0


class Agenda:
    """Hands out the tasks of the earliest job first.

    Attributes:
        outcomes: Of the jobs that have ended, by their numbers.
    """

    def __init__(
        self, jobs: Sequence[Job[Any]], checkpoint: Checkpoint | None, count: Callable[[int], Any]
    ) -> None:
        """`count` is told how many more tasks have a result."""
        rounds = [checkpoint.next_round() if checkpoint else None for _ in jobs]
        pairs = zip(jobs, rounds, strict=True)
        self._courses = [_Course(job, kept, kept.read() if kept else {}) for job, kept in pairs]
        self._count = count
        self._due: list[Due] = []
        self.outcomes: dict[int, Any] = {}
        for number in range(len(jobs)):
            self._advance(number, None)

    @property
    def is_done(self) -> bool:
        return len(self.outcomes) == len(self._courses)

    def take(self) -> Due | None:
        """The next task, if any is due now."""
        return heapq.heappop(self._due) if self._due else None

    def record(self, due: Due, result: Any) -> None:
        """Note a task's result, which may make further tasks due."""
        course = self._courses[due.job]
        if course.kept:
            course.kept.write(due.number, result)
        course.results[due.number] = result
        course.missing -= 1
        self._count(1)
        if not course.missing:
            self._advance(due.job, [course.results.pop(k) for k in course.present])

    def _advance(self, job: int, results: Any) -> None:
        course = self._courses[job]
        while True:
            try:
                tasks = course.job.send(results)
            except StopIteration as end:
                self.outcomes[job] = end.value
                return
            course.present = range(course.present.stop, course.present.stop + len(tasks))
            for number, task in zip(course.present, tasks, strict=True):
                if number not in course.results:
                    heapq.heappush(self._due, Due(job, number, task))
                    course.missing += 1
            self._count(len(tasks) - course.missing)
            if course.missing:
                return
            results = [course.results.pop(k) for k in course.present]
