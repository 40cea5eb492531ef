"""Batches of similar length under a budget of tokens."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np


def token_batches(lengths: Sequence[int], budget: int, padded: bool = True) -> list[list[int]]:
    """Positions, longest first, so that a lack of memory shows at once.

    A batch holds at most `budget` tokens with its padding, or else one row. With `padded`
    false, its rows all have one length.
    """
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        width = lengths[batches[-1][0]] if batches else 0
        if (
            batches
            and (len(batches[-1]) + 1) * width <= budget
            and (padded or lengths[row] == width)
        ):
            batches[-1].append(row)
        else:
            batches.append([row])
    return batches


def spread(batches: list[list[int]], workers: int) -> list[list[int]]:
    """Cuts the batches up if they are too few to keep all workers busy."""
    parts = -(-workers // max(len(batches), 1))
    return [batch[start::parts] for batch in batches for start in range(min(parts, len(batch)))]


def run_batches[Result](
    run: Callable[[list[int]], Result], batches: Iterable[list[int]], workers: int = 1
) -> Iterator[tuple[list[int], Result]]:
    """Yields each batch with its result. After running out of memory, batches are halved."""
    largest: int | None = None

    def attempt(batch: list[int]) -> list[tuple[list[int], Result]]:
        nonlocal largest
        if largest is None or len(batch) <= largest:
            try:
                return [(batch, run(batch))]
            except (MemoryError, RuntimeError) as error:
                if len(batch) == 1 or not is_out_of_memory(error):
                    raise
            largest = (len(batch) + 1) // 2
        middle = len(batch) // 2
        return attempt(batch[:middle]) + attempt(batch[middle:])

    if workers == 1:
        for batch in batches:
            yield from attempt(batch)
        return
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future] = deque()
        for batch in batches:
            running.append(pool.submit(attempt, batch))
            if len(running) > 2 * workers:
                yield from running.popleft().result()
        for future in running:
            yield from future.result()


def in_order(batches: Iterable[tuple[list[int], np.ndarray]]) -> np.ndarray:
    """The results of one or more batches, by their positions."""
    rows, results = zip(*batches, strict=True)
    return np.concatenate(results)[np.argsort(np.concatenate(rows))]


def is_out_of_memory(error: Exception) -> bool:
    phrases = ("out of memory", "can't allocate memory", "STATUS_ALLOC_FAILED")
    return isinstance(error, MemoryError) or any(phrase in str(error) for phrase in phrases)
