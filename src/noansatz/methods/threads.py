"""Threads that stay for the next work, since starting one takes as long as a small task."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread


class _Helper(Thread):
    def __init__(self) -> None:
        super().__init__(name="noansatz", daemon=True)
        self.orders: SimpleQueue[tuple[Callable[[], None], Future[None]] | None] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while self._obey():
            pass

    def _obey(self) -> bool:
        if (order := self.orders.get()) is None:
            return False
        work, ended = order
        failure = None
        try:
            work()
        except BaseException as error:
            failure = error
        _idle.append(self)
        ended.set_exception(failure)
        return True


_idle: list[_Helper] = []


def in_background(work: Callable[[], None]) -> Future[None]:
    """Starts the work at once. Unlike a `ThreadPoolExecutor`, also after the main thread ended."""
    try:
        helper = _idle.pop()
    except IndexError:
        helper = _Helper()
    ended: Future[None] = Future()
    helper.orders.put((work, ended))
    return ended


def _dismiss_idle() -> None:
    """A child process would lack them, and Python warns of a fork with threads."""
    with suppress(IndexError):
        while helper := _idle.pop():
            helper.orders.put(None)
            helper.join()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_dismiss_idle, after_in_child=_idle.clear)
