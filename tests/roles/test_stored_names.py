"""Hold the names of folders and the keys of pins still. A host whose names changed would be built again.

The expected values come from the gpurig that wrote records of format 1, given the same files. Changing how
planner.py names its files changes them too; so does a change of the catalog that gives these hosts another stack.
"""

import pytest
from msgspec.structs import replace

from gpurig.config.profiles import Profile

from .planner import DEBIAN, ENVIRONMENTS, TWO_CARDS, gt710_stack, plan, solved


def kept_developer_stack():
    """Solve the profile for a host to which that gpurig gave Python 3.13. A new host's torch 2.5.1 gets 3.12."""
    profile = Profile(cuda="11.8", cudnn="8.7", environments=ENVIRONMENTS)
    given = {name: replace(spec, python="3.13") if spec.packages else spec for name, spec in ENVIRONMENTS.items()}
    return solved(TWO_CARDS, profile, previous=solved(TWO_CARDS, replace(profile, environments=given)))


@pytest.mark.parametrize(
    ("host", "stack", "folders", "pins"),
    [
        (
            DEBIAN,
            gt710_stack,
            [
                "cuda/11.8-4e7be5c2",
                "cudnn/8.7.0.84-b610ec39",
                "python/3.10-735fbdbb",
                "python/3.7-735fbdbb",
                "venvs/tensorflow-0f3e5cf7",
                "venvs/torch-0f947063",
            ],
            [
                "09c54070c53a",
                "0a10758f6d28",
                "147079039feb",
                "15b346d31138",
                "7929261e16ac",
                "9fe257201e0d",
                "ae05d97cf1d5",
                "bf61f5ae1738",
            ],
        ),
        (
            TWO_CARDS,
            kept_developer_stack,
            [
                "cuda/11.8-4e7be5c2",
                "cuda/12.8-1b39e3dc",
                "cudnn/8.7.0.84-b610ec39",
                "go/go-c87dd338",
                "libtorch/2.5.1-fc6fc875",
                "python/3.13-735fbdbb",
                "venvs/archive-70aed381",
                "venvs/cgo-e35f122e",
                "venvs/jvm-d1cf0b1f",
                "venvs/plain-e082d383",
            ],
            [
                "035aa4315fe4",
                "09c54070c53a",
                "0a10758f6d28",
                "1b67ca2a885c",
                "2bfc05f852f2",
                "5d60a36e0c78",
                "7871260e3b15",
                "a387a7b5a065",
                "ae05d97cf1d5",
                "baa0b65df1ef",
                "bf61f5ae1738",
                "f2be196c726d",
            ],
        ),
    ],
    ids=["gt710", "developer"],
)
def test_folders_and_pins_keep_their_names(host, stack, folders, pins):
    generation = plan(host, stack(), driver=stack().driver.version).target.generation
    assert [path.removeprefix("/opt/gpurig/") for path in generation.prefixes] == folders
    assert sorted(generation.pins) == pins
