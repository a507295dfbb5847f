"""Keeps BLAS to one thread while tasks run.

Its threads would compete with the workers, and their number changes how sums are rounded.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from noansatz.methods.threads import in_background


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    import_module("scipy.linalg")  # SciPy has a BLAS of its own, which is found only once loaded.
    return ThreadpoolController().select(user_api="blas")


class _Limit:
    """Some libraries have one limit for the process, which only the thread that set it may lift.

    So a thread of its own holds that limit, from the first user until the last one leaves.
    """

    def __init__(self) -> None:
        self._users, self._own = 0, threading.local()
        self.renew_lock()

    def renew_lock(self) -> None:
        self._lock = threading.Lock()

    def _start_keeper(self) -> None:
        libraries, is_set, self._lift = _libraries(), threading.Event(), threading.Event()

        def keep() -> None:
            try:
                with libraries.limit(limits=1):
                    is_set.set()
                    self._lift.wait()
            finally:
                is_set.set()

        self._keeper = in_background(keep)
        is_set.wait()

    @contextmanager
    def held(self) -> Iterator[None]:
        if getattr(self._own, "is_held", False):
            yield
            return
        with self._lock:
            if self._users == 0:
                self._start_keeper()
            self._users += 1
        try:
            with _libraries().limit(limits=1):  # For libraries with a limit for each thread.
                self._own.is_held = True
                yield
        finally:
            self._own.is_held = False
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._lift.set()
                    self._keeper.result()


_limit = _Limit()
one_blas_thread = _limit.held
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_limit.renew_lock)
