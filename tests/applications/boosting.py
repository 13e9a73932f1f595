"""Decision trees: LightGBM's GPU learner against its CPU learner."""

import logging
from io import StringIO
from typing import Any

import lightgbm
import numpy as np

from common import Case, check

random = np.random.default_rng(1)
features = random.normal(size=(20_000, 16))
target = np.sin(features[:, 0]) + features[:, 1] * features[:, 2]
log = StringIO()
logging.basicConfig(stream=log, level=logging.INFO)
lightgbm.register_logger(logging.getLogger())


def predictions(device: str) -> Any:
    settings = {"device_type": device, "max_bin": 63, "num_leaves": 15, "num_threads": 1, "gpu_use_dp": True}
    settings |= {"gpu_platform_id": 0, "gpu_device_id": 0}
    return lightgbm.train(settings, lightgbm.Dataset(features, target), 5).predict(features)


cases: list[Case] = [("five trees", lambda: predictions("gpu"), predictions("cpu"), 1e-5)]
check(lambda: log.getvalue().split("Using GPU Device: ")[1].split(", Vendor")[0], cases)
