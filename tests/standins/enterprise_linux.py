"""Runs as root on a Debian host with dnf: makes it pass for Rocky Linux, with signed stand-in repositories.

Usage: enterprise_linux.py RELEASE PORT. Prints the fingerprint of the key that stands for NVIDIA's.
The packages have real names, versions and dependencies, and next to no content.
"""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

RELEASE, PORT = sys.argv[1:]
SERVED, URL = Path("/srv/standins"), f"http://127.0.0.1:{PORT}"
NVIDIA = f"compute/cuda/repos/rhel{RELEASE}/x86_64"
OLD_KERNEL, NEW_KERNEL = {"8": "4.18.0", "9": "5.14.0", "10": "6.12.0"}[RELEASE] + "-500", "600"
DRIVERS = ("580.126.09", "580.178.04", "595.91.07")
# Fabric Manager can be ahead of every driver, even within a branch.
FABRIC_MANAGERS = (*DRIVERS, "580.190.01")
KMODS = {"open": "kmod-nvidia-open-dkms", "dkms": "kmod-nvidia-latest-dkms"}
HEADERS = "kernel-devel" if RELEASE == "8" else "kernel-devel-matched"


def run(*command):
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def package(name, version, *tags, files=None):
    """A part of a spec file. One rpmbuild a package would take too long."""
    epoch, _, rest = version.rpartition(":")
    upstream, _, release = rest.partition("-")
    head = [f"Version: {upstream}", f"Release: {release or 1}.el{RELEASE}", *([f"Epoch: {epoch}"] if epoch else [])]
    text = "\n".join([f"%package -n {name}", "Summary: stand-in", *head, *tags, f"%description -n {name}", ""])
    return f"{text}%files -n {name}\n" + "".join(f"{path}\n" for path in files or ()), files or {}


def build(folder, *packages):
    for _, files in packages:
        for path, text in files.items():
            write(f"/tmp/root{path}", text)
    head = "Name: standins\nVersion: 1\nRelease: 1\nSummary: s\nLicense: MIT\nAutoReqProv: no\n%description\n"
    install = "%install\nmkdir -p /tmp/root %{buildroot}; cp -a /tmp/root/. %{buildroot}; chmod -R 755 %{buildroot}\n"
    write("/tmp/standins.spec", head + install + "".join(text for text, _ in packages))
    macros = [f"_rpmdir {SERVED / folder}", "__os_install_post %{nil}", "__find_requires %{nil}"]
    macros.append("_use_internal_dependency_generator 0")
    run("rpmbuild", "-bb", "--quiet", *(f"--define={macro}" for macro in macros), "/tmp/standins.spec")
    shutil.rmtree("/tmp/root")


def key(name, path):
    run("gpg", "--batch", "--quiet", "--passphrase=", "--quick-generate-key", name, "rsa2048", "sign")
    write(path, run("gpg", "--armor", "--export", name))
    return run("gpg", "--with-colons", "--fingerprint", name).split("fpr:")[1].split()[0].strip(":")


def publish(folder, signer):
    macros = f"--define=_gpg_name {signer}", "--define=__gpg /usr/bin/gpg"
    run("rpmsign", "--addsign", *macros, *(SERVED / folder).rglob("*.rpm"))
    run("createrepo_c", SERVED / folder)


def source(name, *lines):
    return "\n".join([f"[{name}]", f"name={name}", *lines, "gpgcheck=1", f"gpgkey={URL}/rocky.pub", ""])


def mirror_lists():
    """Each begins with a mirror that is gone."""
    write(SERVED / "mirrorlist", f"# baseos\n{URL}/gone/\n{URL}/$basearch/\n")
    (SERVED / "x86_64").symlink_to("baseos")
    index = (SERVED / "epel/repodata/repomd.xml").read_bytes()
    urls = "".join(f'<url protocol="http" type="http">{URL}/{at}/repodata/repomd.xml</url>' for at in ("gone", "epel"))
    write(
        SERVED / "metalink",
        '<?xml version="1.0"?><metalink version="3.0" xmlns="http://www.metalinker.org/"><files>'
        f'<file name="repomd.xml"><size>{len(index)}</size><verification><hash type="sha256">'
        f"{hashlib.sha256(index).hexdigest()}</hash></verification><resources>{urls}</resources></file></files></metalink>",
    )


def distribution():
    for version in (OLD_KERNEL, OLD_KERNEL.replace("500", NEW_KERNEL)):
        same = f"= {version}.el{RELEASE}"
        build(
            "baseos",
            package("kernel", version, f"Requires: kernel-core {same}", "Provides: installonlypkg(kernel)"),
            package("kernel-core", version, "Provides: installonlypkg(kernel)"),
            package("kernel-devel", version, "Provides: installonlypkg(kernel)"),
            package("kernel-devel-matched", version, f"Requires: kernel-core {same}, kernel-devel {same}"),
        )
    toolset = {f"/opt/rh/gcc-toolset-13/root/usr/bin/{name}": "#!/bin/sh\necho 13\n" for name in ("gcc", "g++")}
    locks = "[main]\nenabled=1\nlocklist=/etc/dnf/plugins/versionlock.list\n"
    plugin = {"/etc/dnf/plugins/versionlock.conf": locks, "/etc/dnf/plugins/versionlock.list": ""}
    build(
        "baseos",
        package("rocky-release", RELEASE, f"Provides: system-release, system-release(releasever) = {RELEASE}"),
        package(
            "epel-release", RELEASE, files={"/etc/yum.repos.d/epel.repo": source("epel", f"metalink={URL}/metalink")}
        ),
        package("gcc", "11.5.0", files={"/usr/bin/gcc": "#!/bin/sh\necho 11\n"}),
        package("gcc-c++", "11.5.0", "Requires: gcc", files={"/usr/bin/g++": "#!/bin/sh\necho 11\n"}),
        package("gcc-toolset-13-gcc-c++", "13.3.1", files=toolset),
        package("python3-dnf-plugin-versionlock", "4.3.0", files=plugin),
        *(package(name, "1") for name in ("ca-certificates", "curl", "unzip", "bzip2", "zstd", "tar")),
    )
    build("epel", package("dkms", "3.2.1", f"Requires: gcc, {HEADERS}"))
    build("crb", package("opencl-filesystem", "1.0"))
    key("rocky", SERVED / "rocky.pub")
    for folder in ("baseos", "epel", "crb"):
        publish(folder, "rocky")
    mirror_lists()
    run("gpg", "--armor", "--detach-sign", "--local-user=rocky", SERVED / "crb/repodata/repomd.xml")
    # No real host needs CRB for this package. It stands for any that is there.
    crb = source("crb", f"baseurl={URL}/crb", "enabled=0", "repo_gpgcheck=1")
    write("/etc/yum.repos.d/rocky.repo", source("baseos", f"mirrorlist={URL}/mirrorlist") + crb)


def nvidia():
    for version in DRIVERS:
        same, module = f"= 3:{version}", {"/lib/modules/standin/extra/nvidia.ko": "", "/lib/modules/standin/build": ""}
        needs = f"nvidia-driver-cuda-libs {same}, nvidia-persistenced {same}, nvidia-kmod-common {same}"
        kmod = f"Provides: nvidia-kmod {same}", f"Requires: dkms, nvidia-kmod-common {same}"
        build(
            NVIDIA,
            package("nvidia-driver-cuda", f"3:{version}", f"Requires: {needs}, opencl-filesystem"),
            package("nvidia-driver-cuda-libs", f"3:{version}"),
            package("nvidia-persistenced", f"3:{version}"),
            package("nvidia-kmod-common", f"3:{version}", f"Requires: nvidia-kmod {same}"),
            package(KMODS["open"], f"3:{version}", *kmod, f"Conflicts: {KMODS['dkms']}", files=module),
            package(KMODS["dkms"], f"3:{version}", *kmod, f"Conflicts: {KMODS['open']}", files=module),
        )
    for version in FABRIC_MANAGERS:
        build(NVIDIA, package("nvidia-fabricmanager", version))
    fingerprint = key("nvidia", SERVED / NVIDIA / ("CDF6BA43.pub" if RELEASE == "10" else "D42D0685.pub"))
    publish(NVIDIA, "nvidia")
    if RELEASE != "10":
        write("/tmp/modules.yaml", "".join(f"---\n{json.dumps(document)}\n...\n" for document in streams()))
        run("modifyrepo_c", "--mdtype=modules", "/tmp/modules.yaml", SERVED / NVIDIA / "repodata")
    return fingerprint


def streams():
    files = (SERVED / NVIDIA).rglob("*.rpm")
    rpms = run(
        "rpm", "-qp", "--nosignature", "--qf=%{NAME}-%{EPOCHNUM}:%{VERSION}-%{RELEASE}.%{ARCH}\n", *files
    ).split()
    names = {f"{branch}-{kind}": (f":{branch}.", kind) for branch in ("580", "595") for kind in KMODS}
    for stream, (mark, kind) in {**names, "open-dkms": (":595.", "open")}.items():
        own = [rpm for rpm in rpms if mark in rpm and (not rpm.startswith("kmod") or rpm.startswith(KMODS[kind]))]
        data = {"name": "nvidia-driver", "stream": stream, "version": 1, "context": "c0ffee42", "arch": "x86_64"}
        data |= {"summary": "s", "description": "s", "license": {"module": ["MIT"]}, "artifacts": {"rpms": own}}
        yield {"document": "modulemd", "version": 2, "data": data}
    # Until another is enabled, the default stream hides every branch but the newest.
    yield {"document": "modulemd-defaults", "version": 1, "data": {"module": "nvidia-driver", "stream": "open-dkms"}}


def main():
    # Debian's rpm keeps its database in each user's home.
    write("/etc/rpm/macros", "%_dbpath /var/lib/rpm\n")
    # Debian ships every plugin, and this one would keep a repository of whatever was installed.
    Path("/etc/dnf/plugins/local.conf").unlink()
    distribution()
    fingerprint = nvidia()
    Path("/etc/os-release").unlink()
    Path("/etc/debian_version").unlink()
    write(
        "/etc/os-release",
        f'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="{RELEASE}.6"\nPLATFORM_ID="platform:el{RELEASE}"\n'
        f'PRETTY_NAME="Rocky Linux {RELEASE}.6"\n',
    )
    installed = ("rocky-release-*", f"kernel-{OLD_KERNEL}*", f"kernel-core-{OLD_KERNEL}*")
    run("rpm", "-i", "--nosignature", *(next((SERVED / "baseos").rglob(pattern)) for pattern in installed))
    run("systemd-run", "--unit=standins", "python3", "-m", "http.server", "-b", "127.0.0.1", "-d", SERVED, PORT)
    print(fingerprint)


main()
