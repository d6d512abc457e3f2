"""The catalog against real wheels: about 5 GB, kept in $GPURIG_WHEEL_CACHE if that is set."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from gpurig import catalog
from gpurig.artifacts import wheel_reader
from gpurig.base.versions import major
from gpurig.model.architecture import Architecture

pytestmark = pytest.mark.slow

PLATFORMS = ("manylinux1", "manylinux2010", "manylinux2014", "manylinux_2_27", "manylinux_2_28")
WHEELS = [
    ("torch", "1.3.0", "3.7"),
    ("torch", "1.3.1", "3.7"),
    ("torch", "2.6.0", "3.10"),
    ("tensorflow", "2.11.1", "3.10"),
    ("tensorflow", "2.16.2", "3.10"),
    *(("onnxruntime-gpu", version, "3.10") for version in ("1.12.1", "1.14.1", "1.16.3", "1.18.1", "1.20.2")),
    *(("onnxruntime-gpu", version, "3.12") for version in ("1.26.0", "1.32.0")),
    ("jax-cuda13-plugin", "0.12.1", "3.12"),
]


def fetch(folder, package, version, python):
    pattern = f"{package.replace('-', '_')}-{version}-cp{python.replace('.', '')}-*.whl"
    if not any(folder.glob(pattern)):
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        platforms = [f"--platform={platform}_x86_64" for platform in PLATFORMS]
        options = [f"--python-version={python}", f"--dest={folder}", *platforms]
        subprocess.run([*command, *options, f"{package}=={version}"], check=True)
    return next(folder.glob(pattern))


@pytest.mark.parametrize(("package", "version", "python"), WHEELS)
def test_the_catalog_agrees_with_the_wheel(tmp_path, package, version, python):
    real = wheel_reader.inspect(fetch(Path(os.environ.get("GPURIG_WHEEL_CACHE") or tmp_path), package, version, python))
    key = (package.split("-")[0], version, "pypi", major(real.cuda))
    builds = catalog.load().on(Architecture.X86_64).builds
    (build,) = (each for each in builds if (each.name, each.version, each.via, major(each.cuda)) == key)
    assert (build.sass, build.ptx) == (real.sass, real.ptx)
    assert python in build.pythons
