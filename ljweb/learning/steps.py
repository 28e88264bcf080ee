"""Fitting is a generator that pauses after each fit. This turns the pauses into progress."""

from collections.abc import Generator
from typing import TypeVar

from ljweb.jobs import Job, Progress

T = TypeVar("T")
Steps = Generator[None, None, T]


def counted(steps: Steps[T], stage: str, total: int) -> Job[T]:
    """`total` may be an estimate: progress never passes it, and ends on it."""
    done = 0
    while True:
        yield Progress(stage, min(done, total), total)
        try:
            next(steps)
        except StopIteration as end:
            yield Progress(stage, total, total)
            return end.value
        done += 1
