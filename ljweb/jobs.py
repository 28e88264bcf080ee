"""Long work is a generator of progress, which a page or a command draws."""

from collections.abc import Callable, Generator
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Progress(NamedTuple):
    stage: str
    done: int
    total: int


Job = Generator[Progress, None, T]


def finish(job: Job[T], watch: Callable[[Progress], object] = lambda _: None) -> T:
    """Run a job to its end, showing each step to `watch`, and return its result."""
    try:
        while True:
            watch(next(job))
    except StopIteration as end:
        return end.value
    finally:
        job.close()
