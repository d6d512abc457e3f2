"""Launches a kernel with nothing but the driver."""

import ctypes
import json
import uuid
from ctypes import c_uint32, c_void_p
from typing import List

from .. import reference
from ..cards import Device
from ..outcome import Failure
from . import resource
from .libcuda import CAPABILITY_MAJOR, CAPABILITY_MINOR, Cuda


def devices() -> str:
    """Every device that CUDA shows, as JSON. This opens none of them."""
    cuda = Cuda()
    return json.dumps([_describe(cuda, ordinal) for ordinal in range(cuda.integer("cuDeviceGetCount"))])


def launch(address: str) -> str:
    cuda = Cuda()
    device = _describe(cuda, 0)
    # Later tests select the card the same way, so this vouches for them too.
    if device.address != address:
        raise Failure(f"asked for the card at {address}, but CUDA chose the one at {device.address}")
    cuda.open()
    module = cuda.pointer("cuModuleLoadData", resource("kernel.ptx"))
    kernel = cuda.pointer("cuModuleGetFunction", module, b"smoke")

    def run(numbers: List[int]) -> List[int]:
        memory = cuda.upload(c_uint32, numbers)
        parameters = (c_void_p * 1)(ctypes.addressof(memory))
        cuda.call("cuLaunchKernel", kernel, len(numbers) // 128, 1, 1, 128, 1, 1, 0, None, parameters, None)
        return cuda.download(c_uint32, len(numbers), memory)

    reference.check_kernel(run)
    version = cuda.integer("cuDriverGetVersion")
    return (
        f"{device.name} at {address}, capability {device.capability / 10}, "
        f"driver for CUDA {version // 1000}.{version % 1000 // 10}"
    )


def _describe(cuda: Cuda, ordinal: int) -> Device:
    device = cuda.integer("cuDeviceGet", ordinal)
    selector = str(ordinal)
    if hasattr(cuda.library, "cuDeviceGetUuid"):  # Driver 390 lacks it.
        raw = ctypes.create_string_buffer(16)
        cuda.call("cuDeviceGetUuid", raw, device)
        selector = f"GPU-{uuid.UUID(bytes=raw.raw)}"
    return Device(
        address=cuda.text("cuDeviceGetPCIBusId", device).lower(),
        name=cuda.text("cuDeviceGetName", device),
        capability=10 * cuda.attribute(CAPABILITY_MAJOR, device) + cuda.attribute(CAPABILITY_MINOR, device),
        selector=selector,
    )
