"""Array types, and row-blocked passes that keep large tables in the processor's cache."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Values = NDArray[Any]

Item = TypeVar("Item")
Result = TypeVar("Result")

BLOCK_CELLS = 98_304
THREADED_CELLS = 2_000_000
# A fixed partition makes sums identical whatever the number of threads.
SPANS = 8


def map_threads(
    work: Callable[[Item], Result], items: Iterable[Item], cells: float
) -> list[Result]:
    """Map in order, on threads when the job touches enough cells to repay starting them."""
    if cells < THREADED_CELLS:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, SPANS)) as pool:
        # NumPy's error state lives in the context, which threads don't inherit.
        running = [pool.submit(copy_context().run, work, item) for item in items]
        return [task.result() for task in running]


def over_blocks(
    work: Callable[[slice], Floats],
    rows: int,
    width: int,
    combine: Callable[[Floats, Floats], Floats] = np.add,
    fewest: int = 512,
    effort: float = 1.0,
) -> Floats:
    """Combine `work` over blocks of rows, each sized for `width` numbers a row.

    `effort` is the work on each number, where that is more than a few operations.
    """
    size = min(max(BLOCK_CELLS // width, fewest), 16_384)
    if rows <= size:
        return work(slice(0, rows))
    starts = range(0, rows, size)
    step = -(-len(starts) // SPANS)

    def span(first: int) -> Floats:
        blocks = (work(slice(start, start + size)) for start in starts[first : first + step])
        return reduce(combine, blocks)

    return reduce(
        combine, map_threads(span, range(0, len(starts), step), effort * rows * width / 2)
    )


def row_dots(left: Floats, right: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->i", left, right)
    return dots


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(log_odds, -700.0))))


def logit(probability: Floats) -> Floats:
    clipped = np.clip(probability, 1e-15, 1 - 1e-15)
    return np.log(clipped / (1 - clipped))


def weighted_mean(values: Values, weights: Floats) -> float:
    return float(values @ weights / weights.sum())


def inverse_of_lower(lower: Floats) -> Floats:
    """By halves, at a quarter of the cost of a general inverse."""
    half = len(lower) // 2
    if half < 20:
        return np.asarray(np.tril(np.linalg.inv(lower)), dtype=float)
    inverse = np.zeros_like(lower)
    first = inverse[:half, :half] = inverse_of_lower(lower[:half, :half])
    second = inverse[half:, half:] = inverse_of_lower(lower[half:, half:])
    inverse[half:, :half] = -second @ (lower[half:, :half] @ first)
    return inverse
