from contextlib import contextmanager

import pytest
from labs import SandboxLab

from gpurig import sandbox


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
