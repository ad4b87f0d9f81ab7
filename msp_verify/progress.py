"""Long loops announce themselves here; whoever sets ``display`` decides what is shown."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
Display = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

display: ContextVar[Display | None] = ContextVar("display", default=None)


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Return ``items``, counted on the display if there is one."""
    show = display.get()
    return items if show is None else show(items, label, total)
