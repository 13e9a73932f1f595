"""Neural networks: tinygrad's OpenCL backend against numpy."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tinygrad.device import Device
from tinygrad.tensor import Tensor

from common import Case, check

random = np.random.default_rng(1)
images, filters, tokens, weights = (
    random.normal(size=shape).astype(np.float32) for shape in [(4, 8, 34, 34), (16, 8, 3, 3), (96, 64), (64, 64)]
)


def on_device(array: Any) -> Any:
    return Tensor(array, device="CL")


def softmax(rows: Any) -> Any:
    powers = np.exp(rows - rows.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def attention() -> Any:
    rows = on_device(tokens)
    return ((rows @ rows.T / 8).softmax() @ rows).numpy()


def gradient() -> Any:
    learned = on_device(weights / 8)
    return (on_device(tokens) @ learned).tanh().square().sum().gradient(learned)[0].numpy()


convolved = np.einsum("ncyxij,ocij->noyx", sliding_window_view(images, (3, 3), (2, 3)), filters, optimize=True)
hidden = np.tanh(tokens @ weights / 8)
cases: list[Case] = [
    (
        "convolution and pooling",
        lambda: on_device(images).conv2d(on_device(filters)).relu().max_pool2d().numpy(),
        convolved.clip(0).reshape(4, 16, 16, 2, 16, 2).max((3, 5)),
        1e-5,
    ),
    ("attention", attention, softmax(tokens @ tokens.T / 8) @ tokens, 1e-5),
    ("gradient", gradient, tokens.T @ (2 * hidden * (1 - hidden**2)), 1e-5),
]
check(lambda: getattr(Device["CL"], "device_name", ""), cases)
