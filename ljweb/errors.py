"""The one error that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that ljweb cannot use. The text names the file, where there is one, and the cause."""


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Put `subject`, such as a file's name, in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error
