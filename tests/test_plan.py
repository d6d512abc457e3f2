import json

import pytest
from click.testing import CliRunner

from gpurig.cli import main

LIMITED = ("--source", "distribution", "--source", "pypi", "--source", "conda-forge")


@pytest.fixture(autouse=True)
def empty_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan(*arguments):
    result = CliRunner().invoke(main, ["plan", "--json", *arguments], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


def summary(stack):
    layers = [stack["driver"]["branch"], stack["driver"]["modules"]]
    layers += [stack[kind] and stack[kind]["version"] for kind in ("cuda", "cudnn", "gcc")]
    builds = [f"{f['version']}+{f['variant']}/{e['python']}" for e in stack["environments"] for f in e["frameworks"]]
    return " ".join(map(str, [*layers, *builds]))


@pytest.mark.parametrize(
    ("card", "system", "expected"),
    [
        ("10de:128b", "debian-12", "470 proprietary 11.8 8.7.0.84 11 1.3.0+cu101/3.7 2.11.1+cu112/3.10"),
        ("Tesla K80", "debian-11", "470 proprietary 11.2 8.7.0.84 10 2.0.1+cu117/3.11"),
        ("RTX 3090", "debian-13", "550 proprietary 12.4 9.29.0.40 13 2.10.0+cu128/3.13"),
        ("GTX 1080 Ti", "debian-12", "535 proprietary 12.2 9.10.2.21 12 2.7.1+cu126/3.13"),
    ],
)
def test_the_stack_from_three_sources(card, system, expected):
    code, answer = plan("--gpu", card, "--os", system, *LIMITED)
    assert (code, summary(answer["stack"]), answer["problems"]) == (0, expected, [])


def test_the_gt710_needs_no_other_source():
    assert plan("--profile", "gt710", "--os", "debian-12") == plan("--profile", "gt710", "--os", "debian-12", *LIMITED)


def test_defaults_are_said():
    _, answer = plan("--profile", "gt710")
    assert answer["stack"]["gpus"][0] | {"pci_id": "10de:128b", "capability": "3.5"} == answer["stack"]["gpus"][0]
    assert "ubuntu-24.04" in " ".join(answer["assumptions"])
    assert "10de:104d" in " ".join(answer["assumptions"])


@pytest.mark.parametrize(
    ("arguments", "code", "works"),
    [
        (("--profile", "gt710", "--os", "debian-13"), "driver-dropped-gpu", "debian-12"),
        (("--profile", "gt710", "--os", "debian-12", "--gpu", "10de:104d"), "driver-dropped-gpu", "debian-11"),
        (("--profile", "gt710", "--gpu", "RTX 3090"), "wrong-card", "auto"),
        (("--gpu", "GT 710", "--framework", "torch==1.13.1"), "arch-not-in-build", "torch 1.3.0+cu101"),
        (("--gpu", "GT 710", "--framework", "torch>1.5"), "arch-not-in-build", "allow: [community]"),
        (("--gpu", "GT 710", "--framework", "torch", "--python", "3.10"), "python-unsupported", "Python 3.7"),
        (("--gpu", "K80", "--driver", "535"), "driver-dropped-gpu", "driver 470"),
        (("--gpu", "RTX 5090", "--os", "debian-13", *LIMITED), "source-not-allowed", "adding nvidia"),
    ],
)
def test_a_refusal_gives_the_reason_and_what_works(arguments, code, works):
    status, answer = plan(*arguments)
    assert (status, answer["stack"], answer["problems"][0]["code"]) == (1, None, code)
    assert works in answer["problems"][0]["fix"]


@pytest.mark.parametrize(
    "arguments",
    [(), ("--gpu", "RTX 3099"), ("--gpu", "T4", "--os", "gentoo"), ("--gpu", "T4", "--driver", "new")],
)
def test_bad_input_exits_2_with_a_fix(arguments):
    code, answer = plan(*arguments)
    assert (code, answer["problems"][0]["code"]) == (2, "bad-input")
    assert answer["problems"][0]["fix"]
