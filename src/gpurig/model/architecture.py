"""The processors that hosts have. Each tool spells them in its own way, and maps them where it is called."""

from gpurig.base.enums import StrEnum


class Architecture(StrEnum):
    """The value is what `uname -m` prints."""

    X86_64 = "x86_64"
    AARCH64 = "aarch64"


SUPPORTED = tuple(Architecture)
# People also write Debian's and NVIDIA's names.
NAMES = {
    "x86_64": Architecture.X86_64,
    "amd64": Architecture.X86_64,
    "aarch64": Architecture.AARCH64,
    "arm64": Architecture.AARCH64,
    "sbsa": Architecture.AARCH64,
}
