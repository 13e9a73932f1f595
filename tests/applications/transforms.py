"""Signal processing: Reikna's FFTs against numpy's."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from reikna.cluda import ocl_api
from reikna.fft import FFT

from common import Case, check

device = ocl_api().get_platforms()[0].get_devices()[0]
thread = ocl_api().Thread(device)
random = np.random.default_rng(1)


def transform(signal: NDArray[Any]) -> Any:
    data = thread.to_device(signal)
    FFT(data).compile(thread)(data, data)
    return data.get()


cases: list[Case] = []
for shape, kind in [((1 << 16,), "F"), ((256, 256), "F"), ((32, 32, 32), "D"), ((1009,), "D")]:
    signal = (random.normal(size=shape) + 1j * random.normal(size=shape)).astype(kind)
    name = f"{'x'.join(map(str, shape))} {signal.dtype}"
    cases.append((name, partial(transform, signal), np.fft.fftn(signal), 1e-5 if kind == "F" else 1e-12))
check(lambda: device.name, cases)
