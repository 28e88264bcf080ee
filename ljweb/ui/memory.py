"""What a session keeps from one run of a page to the next, within a bound."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import streamlit as st

from ljweb.jobs import Job
from ljweb.ui import widgets

T = TypeVar("T")


class Memory(dict[Hashable, Any]):
    """The `size` results that were used last."""

    def __init__(self, size: int) -> None:
        self.size = size

    def recall(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._keep(key, self[key] if key in self else compute())

    async def run(self, key: Hashable, job: Job[T]) -> T:
        """The kept result, or else that of `job`, run under a progress bar."""
        return self._keep(key, self[key] if key in self else await widgets.run_job(job))

    def _keep(self, key: Hashable, result: T) -> T:
        self.pop(key, None)
        self[key] = result
        if len(self) > self.size:
            del self[next(iter(self))]
        return result


def remembered(name: str, key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, kept in this session under `name` for as long as `key` stays the same."""
    return st.session_state.setdefault(name, Memory(1)).recall(key, compute)
