"""Video: FFmpeg's OpenCL filters against its CPU filters. It stops if one of them cannot run."""

import subprocess
from functools import partial
from typing import Any

import numpy as np

from common import Case, check

SOURCE = ["-f", "lavfi", "-i", "testsrc2=size=320x240:rate=10:duration=1"]
DEVICE = ["-init_hw_device", "opencl=first:0.0", "-filter_hw_device", "first"]


def ffmpeg(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["ffmpeg", "-nostdin", *arguments], capture_output=True, check=True)


def frames(chain: str, *device: str) -> Any:
    """The two kinds of filter treat the border differently, so it is cut off."""
    output = ffmpeg(*device, *SOURCE, "-vf", f"format=yuv420p,{chain},crop=iw-16:ih-16", "-f", "rawvideo", "-")
    return np.frombuffer(output.stdout, np.uint8)


def on_device(chain: str) -> Any:
    return frames(f"hwupload,{chain},hwdownload,format=yuv420p", *DEVICE)


FILTERS = {"transpose": "dir=clock", "avgblur": "sizeX=3", "sobel": "scale=0.5", "erosion": "coordinates=255"}
cases: list[Case] = [
    (name, partial(on_device, f"{name}_opencl={settings}"), frames(f"{name}={settings}"), 2 / 255)
    for name, settings in FILTERS.items()
]
listing = ffmpeg("-v", "verbose", *DEVICE, *SOURCE, "-f", "null", "-").stderr.decode()
check(lambda: listing.split("0.0: ")[1].splitlines()[0], cases)
