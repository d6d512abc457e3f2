"""What the survey found on a host."""

import re
from dataclasses import dataclass, field

from gpurig.catalog.records import Modules
from gpurig.record import FORMAT, Record

# Packages that carry a driver's version but work with any branch.
_ANY_BRANCH = re.compile(r"nvidia-(modprobe|persistenced|settings|support|detect|xconfig)$|libxnvctrl")


@dataclass(frozen=True)
class Device:
    address: str
    pci_id: str
    # The kernel driver that holds it.
    driver: str | None = None


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    # False for one that dpkg left half-way.
    configured: bool = True
    held: bool = False

    @property
    def driver_version(self) -> str | None:
        """The NVIDIA driver that this package is a part of, if any."""
        found = re.match(r"(?:\d+:)?(\d{3}\.\d+(?:\.\d+)?)", self.version)
        is_part = re.search(r"nvidia|nvcu|cuda", self.name) and not _ANY_BRANCH.match(self.name)
        return found[1] if found and is_part else None


@dataclass(frozen=True)
class Disk:
    device: str
    mount: str
    free: int


@dataclass(frozen=True)
class Host:
    os: str = ""
    os_name: str = ""
    machine: str = "x86_64"
    kernel: str = ""
    glibc: str | None = None
    boot_id: str = ""
    avx: bool = True
    is_root: bool = False
    # A container shows its host's kernel and modules, and can change neither.
    in_container: bool = False
    # WSL2 or a GPU container: the driver belongs to the outer machine.
    outer_driver: bool = False

    devices: tuple[Device, ...] = ()
    kernel_modules: frozenset[str] = frozenset()
    loaded_driver: str | None = None
    loaded_modules: Modules | None = None
    # The addresses of the cards that nvidia-smi lists.
    answering: frozenset[str] = frozenset()
    # The kernels for which an NVIDIA module is on disk.
    built_for: frozenset[str] = frozenset()
    libcuda: str | None = None

    packages: dict[str, Package] = field(default_factory=dict)
    gcc_alternatives: frozenset[str] = frozenset()
    chosen_gcc: str | None = None

    record: Record = Record(FORMAT)  # noqa: RUF009 (immutable)
    # The SHA-256 of each file that gpurig wrote.
    files: dict[str, str] = field(default_factory=dict)
    # Each finished prefix, with a file that it has lost since, or "".
    prefixes: dict[str, str] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    # "run": another gpurig is at work. "job": a step outlived its run.
    busy: frozenset[str] = frozenset()
    disks: dict[str, Disk] = field(default_factory=dict)

    @property
    def cards(self) -> tuple[Device, ...]:
        """The devices that are this host's to use: one bound to vfio-pci belongs to a VM."""
        return tuple(device for device in self.devices if device.driver not in ("vfio-pci", "pci-stub"))

    def has(self, package: str) -> bool:
        return package in self.packages and self.packages[package].configured

    def driver_packages(self) -> list[Package]:
        return [package for package in self.packages.values() if package.driver_version]
