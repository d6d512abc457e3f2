"""Which GPU architectures are compiled into shared libraries, read from their fatbin headers.

NVIDIA does not document the layout; it is the same from CUDA 10.1 to 13.2. This file imports nothing
from its package, because the controller loads it on its own to read wheels.
"""

import re
import struct
from collections import Counter
from typing import IO, Dict, Iterable, NamedTuple, Tuple

BLOCK = 1 << 20
# A container: magic, version 1 and a header of 16 bytes; then the size of its entries.
MAGIC = struct.pack("<IHH", 0xBA55ED50, 1, 16)
# An entry: kind, header size, payload size, capability, flags.
ENTRY = struct.Struct("<H2xIQ12xI8xQ")
KINDS = {1: "compute", 2: "sm"}
SUFFIXES = {0: "", 1: "a", 2: "f"}  # By bits 20 and 21 of the flags.
# NVIDIA's libraries bring their own code, which says nothing about the framework that bundles them.
NVIDIA = re.compile(
    r"lib(cu(blas|dart|dnn|dss|fft|file|pti|rand|solver|sparse|tensor)|nccl|npp"
    r"|nv(blas|comp|infer|jpeg|JitLink|onnx|perf|rtc|shmem|ToolsExt|vm))"
)
# A target with fewer objects than this share of the commonest one's covers only a few of the kernels.
STRAY = 1 / 4


class Target(NamedTuple):
    kind: str
    capability: int
    suffix: str = ""

    def __str__(self) -> str:
        return f"{self.kind}_{self.capability}{self.suffix}"


class Code(NamedTuple):
    """Capabilities: of machine code, of PTX, and of code like sm_120a, which serves no other minor version."""

    sass: Tuple[int, ...]
    ptx: Tuple[int, ...]
    exact: Tuple[int, ...]

    def runs_on(self, capability: int) -> bool:
        return (
            capability in self.exact
            or any(code // 10 == capability // 10 and code <= capability for code in self.sass)
            or any(code <= capability for code in self.ptx)
        )

    def __str__(self) -> str:
        forms = (("sm_{}", self.sass), ("sm_{}a", self.exact), ("compute_{}", self.ptx))
        return " ".join(form.format(code) for form, codes in forms for code in codes)


def is_own_library(filename: str) -> bool:
    return bool(re.search(r"\.so(\.\d+)*$", filename)) and not NVIDIA.match(filename)


def summarise(libraries: Iterable[Dict[Target, int]]) -> Code:
    """What the libraries have together, so that a small one cannot vouch for a large one."""
    total: Dict[Target, int] = sum(map(Counter, libraries), Counter())
    floor = STRAY * max(total.values(), default=0)
    kept = [target for target, objects in total.items() if objects >= floor]
    sass = {code for kind, code, suffix in kept if kind == "sm" and suffix != "a"}
    ptx = {code for kind, code, suffix in kept if kind == "compute" and not suffix}
    exact = {code for _, code, suffix in kept if suffix} - sass
    return Code(tuple(sorted(sass)), tuple(sorted(ptx)), tuple(sorted(exact)))


def count(file: IO[bytes]) -> Dict[Target, int]:
    """How many objects the file has for each target. It is read once, forwards."""
    stream = _Stream(file)
    total: Dict[Target, int] = Counter()
    while stream.skip_past(MAGIC):
        for target, objects in _container(stream).items():
            total[target] += objects
    return total


def _container(stream: "_Stream") -> Dict[Target, int]:
    """Nothing, unless the entries fill the container exactly: the magic may be chance, or the file cut short."""
    found: Dict[Target, int] = Counter()
    left = int.from_bytes(stream.read(8), "little")
    while left:
        header = stream.read(ENTRY.size)
        if len(header) < ENTRY.size:
            return {}
        kind, header_size, payload_size, capability, flags = ENTRY.unpack(header)
        size = header_size + payload_size
        if not (ENTRY.size <= header_size <= size <= left and capability < 1000 and stream.skip(size - ENTRY.size)):
            return {}
        if kind in KINDS and capability >= 10:
            found[Target(KINDS[kind], capability, SUFFIXES.get(flags >> 20 & 3, "a"))] += 1
        left -= size
    return found


class _Stream:
    """A file seen through a window of one block, since a member of a zip cannot seek cheaply."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.window, self.at = file, b"", 0

    def read(self, size: int) -> bytes:
        while len(self.window) - self.at < size and self._slide():
            pass
        data = self.window[self.at : self.at + size]
        self.at += len(data)
        return data

    def skip(self, size: int) -> bool:
        while size > len(self.window) - self.at:
            size -= len(self.window) - self.at
            self.at = len(self.window)
            if not self._slide():
                return False
        self.at += size
        return True

    def skip_past(self, mark: bytes) -> bool:
        while True:
            found = self.window.find(mark, self.at)
            if found >= 0:
                self.at = found + len(mark)
                return True
            self.at = max(self.at, len(self.window) - len(mark) + 1)
            if not self._slide():
                return False

    def _slide(self) -> bool:
        block = self.file.read(BLOCK)
        self.window, self.at = self.window[self.at :] + block, 0
        return bool(block)
