"""Plan the roles' steps for a host that does not exist. gpurig's own Apt and Dnf ask a fake connection."""

import base64
import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple
from unittest.mock import patch

import msgspec
import pytest
from facts import changed, facts
from standins.index import as_releases

from gpurig.artifacts import conda, pypi, tools
from gpurig.artifacts.lab_files import LabFiles
from gpurig.artifacts.store import Store
from gpurig.base.errors import Refusal
from gpurig.base.versions import package_name
from gpurig.config.lab import Lab
from gpurig.config.network import Network
from gpurig.config.profiles import Profile
from gpurig.config.profiles.schema import EnvironmentSpec
from gpurig.config.settings import Settings
from gpurig.distros import find_distribution, nvidia_repository
from gpurig.model.findings import Findings
from gpurig.model.host import Device, Package
from gpurig.model.record import FORMAT, Download, Record
from gpurig.provision.solver_input import solver_input
from gpurig.remote.step import Step
from gpurig.solver import solve
from gpurig.steps.role import SHIPPED_ROLES, load_role
from gpurig.steps.target import Request, Target

LAB = Lab()
GT_710, RTX_3090 = "10de:128b", "10de:2204"
KERNEL = "6.1.0-9-amd64"
DEBIAN = facts(os="debian-12", kernel=KERNEL, glibc="2.36", devices=(Device("0000:01:00.0", GT_710),))
TWO_CARDS = changed(DEBIAN, devices=(Device("0000:01:00.0", "10de:1e04"), Device("0000:02:00.0", RTX_3090)))
ENVIRONMENTS = {
    "plain": EnvironmentSpec(packages=("six",)),
    "cgo": EnvironmentSpec(packages=("torch==2.5.1",), compile=True, libtorch="wheel", go=True),
    "archive": EnvironmentSpec(packages=("torch==2.5.1",), libtorch="archive"),
    "jvm": EnvironmentSpec(djl="auto"),
}
# This is one public-key packet, which is all that a fingerprint needs.
KEY = base64.b64encode(b"\x98\x03key").decode()


def download(name):
    return Download(name, f"https://example.org/{name}", hashlib.sha256(name.encode()).hexdigest(), 10**6)


def installed(*names, version="1"):
    return {name: Package(name, version) for name in names}


@dataclass(frozen=True)
class FakeConnection:
    """This answers the scripts that planning runs, as a host with these archives and this firmware would."""

    # The versions of the driver's packages and of the toolkit's.
    driver: str = "470.256.02"
    cuda: str = "11.8.89"
    podman: str = "4.9.3+ds1-1"
    # These packages are not listed, and these are listed but cannot be installed.
    gone: Collection[str] = ()
    uninstallable: Collection[str] = ()
    # Every transaction removes these packages, and none removes these.
    removes: Collection[str] = ()
    keeps: Collection[str] = ()
    # What `mok.sh look` prints.
    signing_key: Collection[str] = ()

    network = Network()

    def require_root(self):
        """The login user is root."""

    def run(self, command, *, root=False):
        succeeded, output = self.attempt(command, root=root)
        assert succeeded, output
        return output

    def attempt(self, command, *, root=False):
        match command.script.name, *command.arguments:
            case "apt-scratch.sh" | "dnf.sh", "open", _:
                return True, "@@ scratch\n/var/tmp/scratch\n@@ stream\n"
            case "apt-scratch.sh" | "dnf.sh", "update" | "suites" | "add" | "close", *_:
                return True, ""
            case "apt-scratch.sh", "download", _, *names:
                return self._apt_download(names)
            case "apt-scratch.sh", "install", _, *words:
                return self._apt_install(words)
            case "dnf.sh", "program", "simulate", request:
                return self._dnf_simulate(json.loads(request))
            case ("read-url.sh",):
                return True, f"-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n{KEY}\n-----END PGP PUBLIC KEY BLOCK-----\n"
            case "mok.sh", "look":
                return True, "\n".join(["@@ key", *self.signing_key])
        pytest.fail(f"Planning ran {command}, which may change the host.")

    def _apt_download(self, names):
        if set(names) & set(self.gone):
            return False, "E: Unable to locate package"
        return True, "\n".join(_uri(name, self.cuda) for name in names)

    def _apt_install(self, words):
        lines = [f"Remv {name}" for name in self._removed(word[:-1] for word in words if word.endswith("-"))]
        for word in words:
            name, _, wanted = word.partition("=")
            if word.endswith("-"):
                continue
            version = self._version(name)
            if name in (*self.gone, *self.uninstallable) or not version.startswith(wanted.removesuffix("*")):
                return False, f"E: Unable to install {word}"
            lines += [f"Inst {name} ({version} stable)", _uri(name, version)]
        return True, "\n".join(lines)

    def _dnf_simulate(self, request):
        installs = []
        for word in request["install"]:
            name = word.removesuffix("-1-1").removesuffix(f"-{self.driver}-1").removesuffix(f"-{self.driver}")
            if name in (*self.gone, *self.uninstallable):
                return False, f"No match for argument: {word}"
            version = self._version(name)
            file = msgspec.structs.asdict(download(f"{name}.rpm"))
            installs.append(file | {"name": name, "version": version, "exact": f"{name}-{version}", "space": 1})
        return True, "@@ answer\n" + json.dumps({"installs": installs, "removes": self._removed(request["remove"])})

    def _version(self, name):
        if name == "podman":
            return self.podman
        return f"{self.driver}-1" if re.search("nvidia|libcuda", name) else "1-1"

    def _removed(self, asked):
        return [name for name in (*asked, *self.removes) if name not in self.keeps]


def _uri(name, version):
    file = download(f"{name}_{version}_amd64.deb")
    return f"'{file.url}' {file.name} {file.size} SHA256:{file.sha256}"


def solved(host, profile, previous=None):
    cards = [LAB.catalog.card(device.pci_id) for device in host.gpus.devices]
    inputs = solver_input(host, cards, LAB.catalog, Settings().sources)
    return solve(replace(inputs, previous=previous or inputs.previous), profile)


@cache
def gt710_stack():
    return solved(DEBIAN, LAB.profile("gt710"))


@cache
def developer_stack():
    """Return a stack for TWO_CARDS with libtorch, Go and DJL, which the GT 710's lacks."""
    return solved(TWO_CARDS, Profile(cuda="11.8", cudnn="8.7", environments=ENVIRONMENTS))


def searched(stack):
    """Return the stack as if the index had been asked, and had had nothing to add."""
    environments = [msgspec.structs.replace(env, findings=env.findings or Findings()) for env in stack.environments]
    return msgspec.structs.replace(stack, environments=tuple(environments))


def target_for(host, stack, settings=None, request=None, **answers):
    """Return a target whose connection gives these answers, and whose distribution trusts that connection's key."""
    settings, connection, store = settings or Settings(), FakeConnection(**answers), Store(LabFiles(LAB.folder))
    distribution = find_distribution(host, LAB.catalog)
    [fingerprint] = nvidia_repository.fingerprints(KEY)
    release = msgspec.structs.replace(distribution.release, nvidia_fingerprint=fingerprint)
    distribution = replace(distribution, release=release)
    packages = distribution.package_manager(host, release, settings, connection, store)
    return Target(host, stack, settings, distribution, LAB.catalog, connection, store, packages, request or Request())


class Plan(NamedTuple):
    target: Target
    steps: list[Step]

    @property
    def names(self):
        return [step.name for step in self.steps]

    @property
    def titles(self):
        """List the steps' names without their packages and sizes."""
        return [re.sub(r"(: | \().*", "", name) for name in self.names]

    @property
    def written(self):
        """Return the text of each file that the steps write, by its path."""
        return {call[0]: call[-1] for call in self.calls("write.sh")}

    def calls(self, script):
        """List the arguments, and then the input, of each run of a script."""
        commands = [command for step in self.steps for command in step.commands]
        return [(*command.arguments, command.stdin) for command in commands if command.script.name == script]

    def converged(self):
        """Return the host as the survey would find it after the steps."""
        target, host = self.target, self.target.host
        calls = [*self.calls("apt.sh"), *self.calls("dnf.sh")]
        held = {name for verb, *names in calls if verb == "hold" for name in names}
        added = {name: replace(each, held=name in held) for name, each in target.packages.planned.items()}
        created = tuple(resource for step in self.steps for resource in step.creates)
        return changed(
            host,
            packages=host.software.packages | added,
            built_for={host.system.kernel},
            loaded_version=target.stack.driver.version,
            gcc_alternatives={call[0] for call in self.calls("register.sh")},
            finished=frozenset(call[1] for call in self.calls("run-program.sh") if call[0] == "seal"),
            files={path: hashlib.sha256(text.encode()).hexdigest() for path, text in self.written.items()},
            owned=frozenset(self.written),
            links={call[0]: call[1] for call in self.calls("link.sh")},
            record=Record(FORMAT, target.generation, created=created),
        )


def plan(host, stack=None, roles=SHIPPED_ROLES, *, release="1", pulled_in=(), left_out=(), **options):
    """Plan with indexes that have every package at version `release`, and that add and omit the named wheels."""

    def wheels(request, _network):
        # The ninja that is added for torch is left out, so that these are the files that any release would pin.
        asked = request.requirements[:-1] if request.requirements[-1] == "ninja" else request.requirements
        names = [name for name in (*map(package_name, asked), *pulled_in) if name not in left_out]
        return [download(f"{name.replace('-', '_')}-{release}-py3-none-any.whl") for name in names]

    def releases(request, _network, _wheels_only=()):
        return as_releases(wheels(request, None))

    def conda_packages(specs, *_):
        return [download(f"{re.split('[ <=>]', spec)[0]}-{release}-0.conda") for spec in specs]

    target = target_for(host, searched(stack or gt710_stack()), **options)
    with (
        patch.object(pypi, "choose", releases),
        patch.object(conda, "resolve", conda_packages),
        patch.object(tools, "download", lambda url, *_, **__: download(url.rpartition("/")[2])),
    ):
        return Plan(target, [step for name in roles for step in load_role(name).steps(target)])


def refused(function, *arguments, **keywords):
    """Return the first problem of the refusal that a call must raise."""
    with pytest.raises(Refusal) as caught:
        function(*arguments, **keywords)
    return caught.value.problems[0]
