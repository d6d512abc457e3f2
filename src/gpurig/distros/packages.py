"""System packages, whatever the package manager. Every transaction is simulated before it becomes a step."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from gpurig.artifacts.store import Store
from gpurig.base.codes import Code
from gpurig.base.errors import Problem, Refusal
from gpurig.base.text import listed
from gpurig.catalog.records import System
from gpurig.config.settings import Settings
from gpurig.distros import guard
from gpurig.model.host import HostFacts, Package
from gpurig.model.kinds import Modules
from gpurig.model.record import Download, Resource
from gpurig.remote.connection import Connection
from gpurig.remote.scripts import Command
from gpurig.remote.step import Step, Steps, shell

# What may go along with a driver that is being replaced. Anything else is someone's to decide on.
GOES_WITH_A_DRIVER = re.compile(
    r"nvidia|(^|-|lib)cuda|^glx-|^update-glx$|^lib(npp|accinj|xnvctrl)"
    r"|^libnv(blas|cuvid|fatbin|jitlink|jpeg|optix|rtc|sdm|toolsext|vm)"
    r"|^libcu(b-dev|\+\+|blas|dnn|fft|file|inj|pti|rand|solver|sparse)"
)


@dataclass(frozen=True)
class Transaction:
    installs: tuple[Package, ...]
    removes: tuple[str, ...]
    downloads: tuple[Download, ...]
    space: int


@dataclass(frozen=True)
class Repository:
    """NVIDIA's repository for one distribution."""

    name: str
    url: str
    # Armoured, and already checked against the catalog's fingerprint.
    key: str
    # Whether the key signs each rpm. Otherwise it signs the index, which has their hashes.
    signs_rpms: bool = True


@dataclass(frozen=True)
class UpdateTrigger:
    """These files make a host run a program as its package lists change."""

    files: Mapping[str, str]
    # The systemd timer that they define, if any.
    timer: str = ""


class Packages(ABC):
    """A host's package manager. It turns requests for packages into steps, and remembers what those will do."""

    # The script that lists the kernel's and the driver's updates. See `gpurig.model.updates`.
    list_updates: ClassVar[Command]
    # What the script of `hold_kernels` writes.
    kernel_hold_files: ClassVar[tuple[str, ...]] = ()
    kernel_names: ClassVar[guard.KernelNames] = guard.USUAL_NAMES

    def __init__(
        self, host: HostFacts, system: System, settings: Settings, connection: Connection, store: Store
    ) -> None:
        self._host = host
        self._system = system
        self._settings = settings
        self._connection = connection
        self._store = store
        # What the host needs for its next real transaction to go as the simulated one did.
        self._preparation: list[Step] = []
        # The version that each package will have, once the steps so far have run.
        self.planned: dict[str, Package] = {}
        # The version that `follow_branch` prefers for those parts of a driver that are not asked for by name.
        self.preferred_driver: str | None = None

    def install(
        self,
        what: str,
        names: Sequence[str],
        verify: Callable[[Transaction], None] = lambda _: None,
        *,
        version: str | None = None,
        replacing: Collection[str] = (),
        exact: Mapping[str, str] = {},
        disturbs: Sequence[str] = (),
    ) -> Steps:
        """Install those of the packages that are missing, or not at the upstream `version`.

        `verify` may refuse what would really happen. The installed packages in `replacing` are upgraded,
        downgraded or removed; the step's name lists each removal. `exact` gives whole versions, by name.
        """
        missing = [name for name in names if name in replacing or not self._will_have(name, version)]
        if not missing and not replacing:
            return
        wanted = [self.exactly(name, exact[name]) if name in exact else name for name in missing]
        removing = self._obsolete(missing, wanted, version, replacing)
        transaction = self.simulate(wanted, version, removing)
        if companions := self._companions(transaction):
            settled = [self.exactly(each.name, each.version) for each in transaction.installs if each.name in missing]
            transaction = self.simulate([*(settled if version else wanted), *companions.values()], None, removing)
            missing += [each.name for each in transaction.installs if each.name in companions]
        verify(transaction)
        if replacing and not transaction.installs and not transaction.removes:
            return
        lost = list(transaction.removes)
        if replacing:
            lost = [name for name in lost if not GOES_WITH_A_DRIVER.search(name)]
        if lost:
            message = f"Installing {listed(missing)} would remove {listed(lost)}."
            raise Refusal(
                Problem(Code.PACKAGE_CONFLICT, message, "Remove those yourself if they can go, and run again.")
            )
        self.planned |= {package.name: package for package in transaction.installs}
        yield from self.prepare()
        removal = f"; remove {' '.join(transaction.removes)}" if transaction.removes else ""
        yield shell(
            f"install {what}: {' '.join(missing)}{removal}",
            self._transaction_command(missing, transaction),
            downloads=transaction.downloads,
            space={"/usr": transaction.space, "/var/cache": sum(file.size for file in transaction.downloads)},
            disturbs=disturbs,
            changes_packages=True,
            creates=[
                (Resource.PACKAGE, each.name)
                for each in transaction.installs
                if each.name not in self._host.software.packages
            ],
        )

    def complete_newest_kernel(self) -> Steps:
        """Install the modules that the kernel which boots next was left without."""
        what = f"the rest of kernel {self._host.system.newest_kernel}"
        yield from self.install(what, guard.missing_modules(self._host))

    def remove(self, what: str, names: Collection[str], disturbs: Sequence[str] = ()) -> Steps:
        """Remove exactly these, or refuse."""
        if not names:
            return
        transaction = self.simulate([], None, sorted(names))
        if others := sorted({name.partition(":")[0] for name in transaction.removes} - set(names)):
            message = f"{listed(others)}, which gpurig did not install, would go with {what}."
            raise Refusal(
                Problem(Code.PACKAGE_CONFLICT, message, "Remove those yourself if they can go, and run again.")
            )
        name = f"remove {what}: {' '.join(transaction.removes)}"
        commands = *self._release(sorted(names)), self._transaction_command([], transaction)
        yield shell(name, *commands, downloads=transaction.downloads, disturbs=disturbs, changes_packages=True)

    def hold(self, what: str, names: Iterable[str]) -> Steps:
        """Keep packages at their versions, against every kind of upgrade."""
        held = {
            name for name, package in self._host.software.packages.items() if package.held and name not in self.planned
        }
        if loose := sorted(set(names) - held):
            yield shell(f"hold {what}", self._hold(loose))

    def with_prefetch_step(self, steps: list[Step]) -> list[Step]:
        """Return a whole plan, with a step added if one would download its system packages sooner."""
        return steps

    def prepare(self) -> Steps:
        """Yield, once, the steps that must come before the next transaction."""
        steps, self._preparation = self._preparation, []
        yield from steps

    @abstractmethod
    def simulate(self, names: Sequence[str], version: str | None = None, removing: Sequence[str] = ()) -> Transaction:
        """Return what installing and removing these would do. Raise a Refusal (no-package) if it is impossible."""

    def files(self, names: Sequence[str]) -> tuple[Download, ...]:
        """Return the packages' own files, without their dependencies, to unpack rather than install."""
        message = f"{self._system.manager} packages cannot be unpacked."
        raise Refusal(Problem(Code.NO_PACKAGE, message, "Add another source, such as conda-forge, to `sources`."))

    @abstractmethod
    def offers(self, name: str) -> bool: ...

    @abstractmethod
    def follow_branch(self, branch: str, modules: Modules | None, repository: Repository | None) -> None:
        """From here on, take a driver's parts from this branch, adding NVIDIA's repository if one is given."""

    @abstractmethod
    def add_repository(self, repository: Repository, label: str) -> None:
        """Add a repository, in files named gpurig-LABEL."""

    @abstractmethod
    def kernel_limit(self, newest: str) -> tuple[str, str] | None:
        """Return the path and content of a file that blocks kernels after the series `newest`."""

    @abstractmethod
    def update_trigger(self, program: str) -> UpdateTrigger: ...

    def late_build_hook(self, program: str) -> tuple[str, str] | None:
        """Return the path and content of a file that runs a program after each install, if headers do not run DKMS."""
        return None

    def hold_kernels(self, signed_modules: str) -> Command | None:
        """Return the script that keeps out each kernel whose signed module could not come with it."""
        return None

    @abstractmethod
    def close(self) -> None:
        """Remove whatever the simulations left on the host."""

    @abstractmethod
    def _transaction_command(self, names: Sequence[str], transaction: Transaction) -> Command:
        """Install the simulated versions, and fail rather than remove anything that the simulation did not."""

    @abstractmethod
    def _hold(self, names: Sequence[str]) -> Command: ...

    @abstractmethod
    def _release(self, names: Sequence[str]) -> list[Command]:
        """Undo holds, and whatever else would stop a removal."""

    @abstractmethod
    def exactly(self, name: str, version: str) -> str: ...

    def _companions(self, transaction: Transaction) -> dict[str, str]:
        """Return the packages, by name, without which a transaction would leave half a kernel or a broken sshd."""
        installed = self._host.software.packages | self.planned
        incoming = {package.name: package for package in transaction.installs}
        found = {}
        for part in guard.missing_kernel_parts(installed, incoming, self.kernel_names):
            if part.version:
                found[part.name] = self.exactly(part.name, part.version)
            elif guard.is_same_series(installed, part.name, self.kernel_names) or self.offers(part.name):
                found[part.name] = part.name
        for package in guard.openssh_left_behind(installed, incoming):
            if package.held:
                message = f"OpenSSL would move to another series while {package.name} is held, and sshd could break."
                fix = f"Release the hold on {package.name}, or upgrade OpenSSL and OpenSSH yourself."
                raise Refusal(Problem(Code.PACKAGE_CONFLICT, message, fix))
            found[package.name] = package.name
        return found

    def _will_have(self, name: str, version: str | None) -> bool:
        package = self.planned.get(name) or self._host.software.packages.get(name)
        return package is not None and package.configured and version in (None, package.upstream_version)

    def _obsolete(
        self, names: Sequence[str], wanted: Sequence[str], version: str | None, old: Collection[str]
    ) -> list[str]:
        if not old:
            return []
        # Where old and new share a name, only the package manager knows that it is needed still.
        kept = set(names)
        with suppress(Refusal):
            kept |= {package.name for package in self.simulate(wanted, version).installs}
        return sorted(set(old) - kept)
