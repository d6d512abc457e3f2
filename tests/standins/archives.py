"""Signed apt repositories with the names, versions and dependencies of Ubuntu's and NVIDIA's, and almost no content."""

import hashlib
import io
import subprocess
import tarfile
from dataclasses import dataclass, field, replace
from email.utils import formatdate

COMPONENTS = ("main", "restricted", "universe", "multiverse")
KERNEL = "6.8.0-50-generic"
MODULE = {f"lib/modules/{KERNEL}/updates/dkms/nvidia.ko": ""}


@dataclass(frozen=True)
class Deb:
    name: str
    version: str
    depends: tuple[str, ...] = ()
    # A value that starts with -> makes a link.
    files: dict[str, str] = field(default_factory=dict)
    # The virtual package that only one branch at a time can be.
    slot: str = ""
    component: str = "restricted"

    def control(self):
        fields = {"Package": self.name, "Version": self.version, "Depends": ", ".join(self.depends)}
        fields |= {"Architecture": "amd64", "Maintainer": "Nobody <nobody@example.org>", "Description": "stand-in"}
        fields |= dict.fromkeys(("Provides", "Conflicts", "Replaces"), self.slot)
        return "".join(f"{key}: {value}\n" for key, value in fields.items() if value)

    def archive(self):
        members = {"debian-binary": b"2.0\n", "control.tar": _tar({"control": self.control()})}
        members["data.tar"] = _tar(self.files)
        return b"!<arch>\n" + b"".join(
            f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(data):<10}`\n".encode() + data for name, data in members.items()
        )


class Key:
    def __init__(self, home, algorithm="ed25519"):
        self.home = home
        self.gpg("--passphrase=", "--quick-generate-key", "Stand-in", algorithm, "sign", "never")
        self.public = self.gpg("--armor", "--export")
        self.fingerprint = self.gpg("--with-colons", "--list-keys").partition("fpr")[2].split()[0].strip(":")

    def gpg(self, *arguments, text=""):
        try:
            command = ["gpg", "--homedir", self.home, "--batch", "--quiet", *arguments]
            return subprocess.check_output(command, input=text, text=True)
        finally:
            subprocess.run(["gpgconf", "--homedir", self.home, "--kill", "gpg-agent"], check=True)


def publish(root, key, debs, suite=None):
    """Ubuntu's layout if there is a suite, and otherwise NVIDIA's flat one."""
    indexes = {f"{component}/binary-amd64/Packages": "" for component in COMPONENTS} if suite else {"Packages": ""}
    for deb in debs:
        name, data = f"{deb.name}_{deb.version}_amd64.deb", deb.archive()
        _write(root / name, data)
        entry = f"{deb.control()}Filename: ./{name}\nSize: {len(data)}\nSHA256: {hashlib.sha256(data).hexdigest()}\n\n"
        indexes[f"{deb.component}/binary-amd64/Packages" if suite else "Packages"] += entry
    folder = root / "dists" / suite if suite else root
    release = f"Origin: Ubuntu\nSuite: {suite}\nComponents: {' '.join(COMPONENTS)}\n" if suite else "Origin: NVIDIA\n"
    release += f"Date: {formatdate(usegmt=True)}\nArchitectures: amd64\nSHA256:\n"
    for path, text in indexes.items():
        _write(folder / path, text.encode())
        release += f" {hashlib.sha256(text.encode()).hexdigest()} {len(text)} {path}\n"
    _write(folder / "InRelease", key.gpg("--clearsign", text=release).encode())


def kernel(abi, flavour="generic"):
    for kind, files in {"image": {}, "headers": {f"lib/modules/{abi}-generic/build/Makefile": ""}}.items():
        yield Deb(f"linux-{kind}-{abi}-generic", f"{abi}.1", files=files, component="main")
        yield Deb(f"linux-{kind}-{flavour}", f"{abi}.1", (f"linux-{kind}-{abi}-generic",), component="main")


def ubuntu_base():
    yield from kernel(KERNEL.removesuffix("-generic"))
    yield Deb("dkms", "3.0.11-1ubuntu13", component="main")
    yield Deb("xserver-xorg-core", "2:21.1.12-1ubuntu1", files={"usr/bin/Xorg": ""}, component="main")
    yield Deb("ubuntu-desktop", "1.539", ("xserver-xorg-core",), component="main")


def ubuntu_driver(flavour, version):
    """Ubuntu's packages. NVIDIA's for Ubuntu are named alike, without a flavour from branch 590 on."""

    def deb(stem, *parts, kind="", others=(), files=None):
        def name(stem):
            has_kinds = stem in ("nvidia-dkms", "nvidia-kernel-source", "nvidia-headless-no-dkms")
            return "-".join(filter(None, [stem, flavour, has_kinds and kind]))

        depends = (*(f"{name(part)} (= {version})" for part in parts), *others)
        own = "-".join(filter(None, [stem, flavour, kind]))
        return Deb(own, version, depends, files or {}, slot=stem)

    yield deb("libnvidia-compute", files=_libcuda(version))
    yield deb("nvidia-kernel-common")
    yield deb("nvidia-utils", "libnvidia-compute")
    yield deb("nvidia-compute-utils", "libnvidia-compute")
    yield deb("xserver-xorg-video-nvidia", others=["xserver-xorg-core"])
    module = ("nvidia-kernel-common", "nvidia-kernel-source")
    for kind in ("", "open") if version >= "515" else ("",):
        yield deb("nvidia-kernel-source", kind=kind)
        yield deb("nvidia-dkms", *module, kind=kind, others=["dkms"], files=MODULE)
        yield deb("nvidia-headless-no-dkms", *module, "libnvidia-compute", "nvidia-compute-utils", kind=kind)
        yield deb("nvidia-headless", "nvidia-headless-no-dkms", "nvidia-dkms", kind=kind)
        yield deb(
            "nvidia-driver",
            "nvidia-dkms",
            "nvidia-utils",
            "nvidia-compute-utils",
            "xserver-xorg-video-nvidia",
            kind=kind,
        )


def transitional(flavour, version, successor):
    """An ended branch: empty packages that keep the old version, and depend on another branch."""
    for deb in ubuntu_driver(flavour, version):
        yield replace(deb, depends=(deb.name.replace(flavour, successor),), files={}, slot="")


def nvidia_for_ubuntu(version):
    yield from ubuntu_driver(version[:3] if version < "590" else "", version)
    if version >= "590":
        yield Deb("nvidia-persistenced", version)
        yield Deb("nvidia-open", version, (f"nvidia-driver-open (>= {version})",))


def nvidia_for_debian(version):
    """Lower bounds only, so that nothing but a pin keeps the parts on one branch."""

    def at_least(*names):
        return tuple(f"{name} (>= {version})" for name in names)

    yield Deb("libcuda1", version, files=_libcuda(version))
    yield Deb("firmware-nvidia-gsp", version)
    yield Deb("nvidia-persistenced", version)
    yield Deb("nvidia-driver-cuda", version, at_least("libcuda1", "nvidia-persistenced"))
    for name in ("nvidia-kernel-dkms", "nvidia-kernel-open-dkms"):
        yield Deb(name, version, ("dkms", *at_least("firmware-nvidia-gsp")), MODULE, slot="nvidia-kernel")
    yield Deb(f"cuda-drivers-{version[:3]}", version, at_least("nvidia-driver-cuda", "nvidia-kernel-dkms"))


def _libcuda(version):
    library = f"libcuda.so.{version.partition('-')[0]}"
    return {f"usr/lib/x86_64-linux-gnu/{library}": "", "usr/lib/x86_64-linux-gnu/libcuda.so.1": f"->{library}"}


def _tar(files):
    folders = {path[:end] for path in files for end, letter in enumerate(path) if letter == "/"}
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as tar:
        for path in sorted({*folders, *files}):
            entry, text = tarfile.TarInfo(f"./{path}"), files.get(path, "")
            if path in folders:
                entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            elif text.startswith("->"):
                entry.type, entry.linkname = tarfile.SYMTYPE, text[2:]
            else:
                entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
