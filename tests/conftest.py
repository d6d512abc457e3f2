import os
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from labs import SandboxLab, files
from standins.archives import Key
from standins.rig import Rig

from gpurig import sandbox


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "gt710" in item.fixturenames:
            item.add_marker("gt710")


@contextmanager
def _lab(folder):
    if reason := sandbox.unavailable():
        pytest.skip(reason)
    lab = SandboxLab(folder)
    try:
        yield lab
    finally:
        lab.stop()


@pytest.fixture
def lab(tmp_path):
    with _lab(tmp_path) as lab:
        yield lab


@pytest.fixture(scope="module")
def module_lab(tmp_path_factory):
    with _lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    return SimpleNamespace(**{name: Key(tmp_path_factory.mktemp(name)) for name in ("ubuntu", "nvidia", "other")})


@pytest.fixture
def rig(lab, keys):
    return Rig(lab, keys)


@pytest.fixture(scope="session")
def plain_image(tmp_path_factory):
    """The options that start a host with one small environment, which has six 1.15.0."""
    data = {"gpurig_profile": "plain", "gpurig_jupyter": False}
    with _lab(tmp_path_factory.mktemp("lab")) as lab:
        host = lab.start("plain", data=data)
        lab.plain("1.15.0")
        assert lab.apply()[0] == 0
        host.snapshot(host.name)
    yield {"snapshot": host.name, "data": data}
    sandbox.remove_snapshot(host.name)


@pytest.fixture
def plain(lab, plain_image):
    lab.plain("1.15.0")
    return lab.start("plain", **plain_image)


@pytest.fixture(scope="session")
def gt710(tmp_path_factory):
    """A provisioned GT 710 host: `image` has the options that start a copy, and `first_run` says how it was made."""
    data = {"gpurig_modulefiles": "/opt/modulefiles"}
    if snapshot := os.environ.get("GPURIG_TEST_SNAPSHOT"):
        yield SimpleNamespace(image={"snapshot": snapshot, "data": data}, first_run=None)
        return
    with _lab(tmp_path_factory.mktemp("lab")) as lab:
        host = lab.start("gt710", data=data)
        before = files(host)
        dry = lab.gpurig("apply", "--dry")
        untouched = files(host) == before and not host.run("ls -d /var/tmp/gpurig*").stdout
        run = lab.pyinfra("gt710.py")
        assert run.returncode == 0, run.stderr
        host.snapshot(host.name)
    yield SimpleNamespace(image={"snapshot": host.name, "data": data}, first_run=(dry, untouched, run))
    sandbox.remove_snapshot(host.name)
