"""BLAS held to one thread, since its idle threads spin on the cores that searches need."""

import threading
from contextlib import ContextDecorator
from functools import cache

from threadpoolctl import ThreadpoolController


class _SerialBlas(ContextDecorator):
    """Counts its users, so that fits on several threads restore the limit only once."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _blas().limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


serial_blas = _SerialBlas()
