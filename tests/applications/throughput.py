"""Times CLBlast's matrix product and PyOpenCL's reduction, scan and sort on data that stays on the device.

An argument divides the sizes, for a slow device.
"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl import array
from pyopencl.algorithm import RadixSort
from pyopencl.scan import InclusiveScanKernel

ROW_MAJOR, PLAIN = 101, 111
SECONDS = 0.6

divisor = int(sys.argv[1]) if len(sys.argv) > 1 else 1
device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)
clblast, rng = ctypes.CDLL("libclblast.so.1"), np.random.default_rng(1)


def measure(name: str, work: Callable[[], Any], is_right: Callable[[Any], Any]) -> bool:
    """Prints the first call's time, and the median of the later half of the calls that follow it."""
    times: list[float] = []
    while len(times) < 5 or sum(times[1:]) < SECONDS:
        start = time.perf_counter()
        result = work()
        queue.finish()
        times.append(time.perf_counter() - start)
    passed, steady = bool(is_right(result.get())), statistics.median(times[len(times) // 2 :])
    print(f"{name:24} {'ok' if passed else 'FAILED':6} first {times[0] * 1e3:8.1f} ms, then {steady * 1e3:8.3f} ms")
    return passed


def product(prefix: str, scalar: Any, size: int) -> bool:
    a, b = rng.random((2, size, size), np.dtype(scalar))
    on_device: list[Any] = [array.to_device(queue, matrix) for matrix in (a, b, np.zeros_like(a))]
    left, right, out = ([ctypes.c_size_t(word) for word in (matrix.data.int_ptr, 0, size)] for matrix in on_device)
    arguments = [ROW_MAJOR, PLAIN, PLAIN, *[ctypes.c_size_t(size)] * 3, scalar(1), *left, *right, scalar(0), *out]

    def work() -> Any:
        status = clblast[f"CLBlast{prefix}gemm"](*arguments, ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None)
        assert status == 0, f"CLBlast's status is {status}"
        return on_device[2]

    rows, limit = slice(None, None, 61), 256 * np.finfo(a.dtype).eps
    return measure(f"{prefix}GEMM {size}", work, lambda c: np.allclose(c[rows], a[rows] @ b, limit, 0))


def primitives(count: int) -> list[bool]:
    keys = rng.integers(0, 1 << 31, count, np.int32)
    on_device, sums = array.to_device(queue, keys), array.to_device(queue, keys)
    scan = InclusiveScanKernel(context, keys.dtype, "a + b", "0")
    sort = RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    expected = np.cumsum(keys, dtype=np.int32)
    return [
        measure(f"sum of {count}", lambda: array.sum(on_device), lambda total: total == expected[-1]),
        measure(f"scan of {count}", lambda: scan(on_device, sums), lambda it: np.array_equal(it, expected)),
        measure(f"sort of {count}", lambda: sort(on_device)[0][0], lambda it: np.array_equal(it, np.sort(keys))),
    ]


results = [
    product("S", ctypes.c_float, 512 // divisor),
    product("S", ctypes.c_float, 4096 // divisor),
    product("D", ctypes.c_double, 2048 // divisor),
    *primitives((1 << 24) // divisor**2),
]
print(f"{sum(results)} passed, {results.count(False)} failed, on {device.name}")
sys.exit(results.count(False))
