"""What the application checks share. Each prints one line for each case, and then its device."""

import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

# A name, the work on the device, the expected result, and the allowed error as a share of the largest value.
Case = tuple[str, Callable[[], ArrayLike], ArrayLike, float]


def check(device: Callable[[], str], cases: list[Case]) -> None:
    """Runs each case twice, and exits with the number that failed."""
    failed = 0
    for name, work, expected, limit in cases:
        wanted = np.asarray(expected) * 1.0
        times, errors = [], []
        for _ in range(2):
            start = time.perf_counter()
            result = np.asarray(work())
            times.append(time.perf_counter() - start)
            errors.append(np.abs(result - wanted).max() / np.abs(wanted).max())
        error = np.max(errors)
        failed += not error <= limit
        verdict = "ok" if error <= limit else "FAILED"
        print(f"{name:24} {verdict:6} first {times[0]:6.2f} s, second {times[1]:6.2f} s, error {error:.1e}", flush=True)
    print(f"{len(cases) - failed} passed, {failed} failed, on {device()}")
    sys.exit(failed)
