"""This module defines the catalog's records. Versions are text; a compute capability is an integer (3.5 is 35)."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from gpurig.base.versions import dotted, major
from gpurig.model.architecture import Architecture
from gpurig.model.gpu_code import GpuCode
from gpurig.model.kinds import Kind, Modules, Origin, Source

Version = Annotated[str, Meta(pattern=r"^[0-9]{1,6}(\.[0-9]{1,6}){0,3}$", examples=["12.4"])]
# The CPUs that a record holds for.
Architectures = Annotated[tuple[Architecture, ...], Meta(min_length=1)]


class Record(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    # Keys of data/sources.json, or free text.
    source: tuple[str, ...] = ()
    verified: bool = False
    note: str = ""


class Gpu(Record, frozen=True):
    pci_id: Annotated[str, Meta(pattern=r"^10de:[0-9a-f]{4}$", examples=["10de:128b"])]
    name: str
    architecture: str
    capability: int
    # The oldest branch seen to list this id; an older one with the architecture may list it too.
    first_driver: Version
    last_driver: Version | None = None
    open_modules: Literal["unsupported", "supported", "required"] = "supported"
    # Read this through `only_cpu`.
    arm_only: bool = False
    chip: str = ""
    aliases: tuple[str, ...] = ()
    # Of the ids that share its name, the one that people usually mean.
    usual: bool = False

    @property
    def only_cpu(self) -> Architecture | None:
        """Return the CPU that the card is built into, or None for a card that any host can take."""
        return Architecture.AARCH64 if self.arm_only else None

    def __str__(self) -> str:
        return f"{self.name} ({self.pci_id}, {self.architecture}, capability {dotted(self.capability)})"


class DriverBranch(Record, frozen=True):
    branch: Version
    newest: Version
    architectures: tuple[str, ...]
    modules: tuple[Modules, ...]
    end_of_life: str | None = None
    maintained: bool | None = None


class CudaRelease(Record, frozen=True):
    version: Version
    min_driver: Version | None = None
    runfile: str | None = None
    sha256: str | None = None


class Cuda(Record, frozen=True):
    version: Version
    min_driver: Version
    sm_min: int
    sm_max: int
    gcc_max: int
    # The oldest driver that runs it through minor-version compatibility.
    compatible_driver: Version | None = None
    sm_targets: tuple[int, ...] = ()
    gcc_min: int = 0
    # Set where compilers up to gcc_max pass nvcc's version check and then break.
    gcc_safe: int | None = None
    glibc_min: Version | None = None
    glibc_max: Version | None = None
    # Nothing reads these, but a lab's catalog.yaml may have them, and an unknown field is an error.
    releases: tuple[CudaRelease, ...] = ()

    @property
    def newest_gcc(self) -> int:
        return self.gcc_safe or self.gcc_max

    def targets(self, capability: int) -> bool:
        return capability in self.sm_targets if self.sm_targets else self.sm_min <= capability <= self.sm_max


class Cudnn(Record, frozen=True):
    """This describes one build of a release: NVIDIA makes one for each CUDA major."""

    version: Version
    cuda_major: int
    cuda: tuple[Version, ...]
    min_capability: int


class Build(Record, frozen=True):
    """This describes one binary build of a framework."""

    name: str
    version: Version
    variant: str
    cuda: Version
    pythons: tuple[Version, ...]
    # What to ask the index for; {version} is filled in.
    requirement: str
    arch: Architectures = (Architecture.X86_64,)
    via: Source = "pypi"
    index: str | None = None
    origin: Origin = "official"
    # None: nobody has looked.
    sass: tuple[int, ...] | None = None
    ptx: tuple[int, ...] = ()
    min_capability: int = 0
    # From this capability on, some kernels exist only as PTX.
    jit_from: int | None = None
    cudnn: Version | None = None
    # The wheel through which it takes any cuDNN from `cudnn` on, so that a resolver picks the newest.
    floating_cudnn: str | None = None
    # CUDA's libraries: found by the wheel itself, in NVIDIA's wheels but to be put on the path, or the host's.
    runtime: Literal["bundled", "wheels", "host"] = "bundled"
    glibc: Version = "2.17"
    avx: bool = False
    # The releases from this one up to `version` use the same CUDA and cuDNN, and are taken to be built alike.
    since: Version | None = None
    companions: dict[str, str] = {}
    pythons_without_companions: tuple[Version, ...] = ()
    # Needed but not declared by the wheel; and limits on what it does declare.
    needs: tuple[str, ...] = ()
    caps: tuple[str, ...] = ()
    unverified: tuple[str, ...] = ()
    # For the origin "source": what builds it. `requirement` then only tells its dependencies.
    recipe: str | None = None

    @property
    def code(self) -> GpuCode:
        return GpuCode(self.sass or (), self.ptx)

    def __str__(self) -> str:
        return f"{self.name} {self.version}+{self.variant}"


class Framework(Record, frozen=True):
    name: str
    # Other package names, and extras as `jax[cuda12]`, each with the variant that it implies.
    aliases: dict[str, str] = {}
    companions: tuple[str, ...] = ()
    # By CPU, the release up to which the wheel on the default index has no CUDA.
    cpu_only_until: dict[Architecture, Version] = {}
    # By series, the newest Python on which its compiler runs, where it has wheels for later ones.
    compiles_until: dict[Version, Version] = {}


class Package(Record, frozen=True):
    """This describes a package with GPU code that is not a framework. Its `Release` records say where it runs."""

    name: str
    # The index has only its source, so a host builds it unless one of `wheels` fits.
    from_source: bool = False
    # The addresses at which its makers may keep a wheel. docs/catalog.md lists the fields that are filled in.
    wheels: tuple[str, ...] = ()
    wheels_glibc: Version | None = None
    build_variables: dict[str, str] = {}
    # The memory that one job of its build takes.
    job_gigabytes: int = 3
    # "nvcc" brings a compiler and ninja too. "libraries" puts NVIDIA's wheels on the library path.
    run_needs: tuple[Literal["compiler", "nvcc", "libraries"], ...] = ()
    # Lines of Python that run one of the package's own kernels, and raise if its result is wrong.
    check: tuple[str, ...] = ()
    # The least capability on which the check can run, where that is above the package's own.
    check_capability: int = 0


class Release(Record, frozen=True):
    """This describes the releases of a package from `since` to `version`, which all have the same needs."""

    package: str
    version: str
    since: str = ""
    # Its name on the index, where that is not the package's: cudf-cu12.
    published_as: str = ""
    # What it requires of frameworks, whether it declares that or not: torch==2.14.0.
    requires: tuple[str, ...] = ()
    # The CUDA, as a version or a range, of the framework builds that it works beside, and of its own libraries.
    cuda: str = "auto"
    min_capability: int = 0
    # None where PTX or a build on the host reaches later cards.
    max_capability: int | None = None
    # What was read from the wheel of `version`.
    sass: tuple[int, ...] = ()
    ptx: tuple[int, ...] = ()
    python: str = "auto"
    glibc: Version | None = None
    # Other packages that it needs and does not declare, to run or to be built.
    needs: tuple[str, ...] = ()
    # Why it cannot work as the index has it, as the end of a sentence: "needs mslk, of which there is a placeholder".
    broken: str = ""

    @property
    def name(self) -> str:
        return self.published_as or self.package

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class Feature(Record, frozen=True):
    """This is something that people expect of torch, and that older cards lack."""

    name: str
    min_capability: int


class DjlRelease(Record, frozen=True):
    version: Version
    # Its default PyTorch, and the variants of that which it publishes.
    pytorch: Version
    flavours: tuple[str, ...]


class System(Record, frozen=True):
    """This describes a release of a distribution."""

    id: str
    manager: Literal["apt", "dnf", "none"]
    glibc: Version
    kernel: Version
    gcc: Version
    aliases: tuple[str, ...] = ()
    # The release whose archive it uses beside its own, and whose offers it shares.
    based_on: str = ""
    # The branches of those offers' drivers that have been run on this release too, against stand-ins.
    stand_in_branches: tuple[Version, ...] = ()
    # apt: the components that hold the driver.
    components: tuple[str, ...] = ()
    nvidia_repository: str = ""
    # The key's file there, and its fingerprint or as much of its end as is known.
    nvidia_key: str = ""
    nvidia_fingerprint: Annotated[str, Meta(pattern=r"^[0-9A-F]{8,40}$", examples=["D42D0685"])] = "00000000"
    # It runs in WSL2, and so has Windows' driver.
    in_wsl: bool = False

    @classmethod
    def unmanaged(cls, name: str, glibc: str) -> "System":
        """Describe a distribution on which gpurig installs no system packages, so its kernel and GCC do not matter."""
        # A rolling release's date would give the host a new entry in the lock with each update.
        return cls(re.sub(r"-(unversioned|\d{8}.*)$", "", name), "none", glibc, kernel="", gcc="")

    @property
    def is_managed(self) -> bool:
        """Tell whether gpurig installs system packages on it."""
        return self.manager != "none"

    def view_of(self, offer: "Offer") -> "Offer | None":
        """Return an offer as it holds for this release, or None if it is for others."""
        if not offer.systems or self.id in offer.systems:
            return offer
        if self.based_on not in offer.systems:
            return None
        if offer.kind != "driver":
            return offer
        # A driver's test on the other release says nothing about this one's kernel.
        return replace(offer, tested="stand-in" if offer.branch in self.stand_in_branches else "documents")


class OtherSystem(Record, frozen=True):
    """This names a distribution that gpurig has no packages for, so that a plan can be made without a host."""

    name: str
    glibc: Version
    # Empty for a rolling distribution.
    release: str = ""
    aliases: tuple[str, ...] = ()


class Offer(Record, frozen=True):
    """This describes one way to get one version of a layer onto a host."""

    kind: Kind
    version: Version
    # "manual" is a driver that the admin has yet to install.
    via: Source | Literal["installed", "manual"]
    arch: Architectures = (Architecture.X86_64,)
    # Empty: any distribution.
    systems: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    url: str | None = None
    sha256: str | None = None
    # Taken only when no other offer fits.
    fallback: bool = False
    modules: Modules | None = None
    kernel_max: Version | None = None
    # A driver's packages for a host with a desktop; and what a server needs beside `packages` to stay initialised.
    desktop: tuple[str, ...] = ()
    daemon: tuple[str, ...] = ()
    # The stem of the packages with modules that the distribution has signed.
    signed_modules: str | None = None
    # How this route has been run: with the real packages, with stand-ins for them, or not at all.
    tested: Literal["real", "stand-in", "documents"] = "documents"
    nvcc: bool = True
    # Its headers count as system headers, which lets them compile against a newer glibc.
    system_headers: bool = False
    # cuDNN: the CUDA series that this file was built for; empty for the whole of `cuda_major`.
    cuda_major: int | None = None
    cuda: Version | None = None
    # gcc: the C++ compiler. Anything installed: where it is.
    path: str | None = None

    @property
    def branch(self) -> str:
        return str(major(self.version))

    def __str__(self) -> str:
        modules = f" ({self.modules})" if self.modules else ""
        source = "on the host" if self.via == "installed" else f"from {self.via}"
        return f"{self.kind} {self.version}{modules} {source}"
