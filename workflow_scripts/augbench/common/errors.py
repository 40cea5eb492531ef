"""The error that users see without a traceback, and wording that messages share."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

ERROR_PREFIX = "error: "
#: The exit status after Ctrl-C, as shells have it.
INTERRUPTED = 130
#: Set by Ctrl-C during a workflow, whose jobs then fail through no fault of their own.
interruption = threading.Event()


class UserError(ValueError):
    """Something the user can put right. The message names the cause and the fix."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Says that `name` is not a known `kind`, with the nearest match or else the choices."""
    choices = list(known)
    near = get_close_matches(str(name).lower(), choices, n=1)
    hint = f"Did you mean {near[0]!r}?" if near else f"Choose from: {some(choices, 20)}."
    return f"unknown {kind} {name!r}. {hint}"


def some(items: Iterable[object], limit: int = 5) -> str:
    """Lists the first few items and counts the rest."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - limit:,} more" if len(words) > limit else ""
    return ", ".join(words[:limit]) + rest


def first_line(error: BaseException) -> str:
    """Of a library's message, which may go on for a page."""
    return str(error).strip().partition("\n")[0][:200]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def exit_with_message() -> Iterator[None]:
    """Ends the process with a short message for what is not a fault of augbench."""
    try:
        yield
    except UserError as error:
        sys.exit(f"{ERROR_PREFIX}{error}")
    except OSError as error:
        # A full disk, a missing permission and the like.
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"{ERROR_PREFIX}{place}{error.strerror or error}")
