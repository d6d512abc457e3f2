"""Hosts with Arm CPUs get files for Arm, and hear when a plain wheel has no CUDA."""

import json

import pytest
from click.testing import CliRunner

from gpurig import catalog
from gpurig.base.errors import Refusal
from gpurig.catalog.records import Offer
from gpurig.cli import main
from gpurig.config import catalog_overrides
from gpurig.config.profiles import EnvironmentSpec, Profile
from gpurig.model.architecture import Architecture
from gpurig.solver import SolverInput, solve

CATALOG = catalog.load()


@pytest.fixture(autouse=True)
def empty_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ask(*arguments):
    result = CliRunner().invoke(main, [*arguments, "--json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)


@pytest.mark.parametrize(("card", "code"), [("GH200", 90), ("GB200", 100), ("GB300", 100), ("DGX Spark", 120)])
def test_an_arm_only_card_gets_an_arm_torch_with_code_for_it(card, code):
    status, plan = ask("plan", "--gpu", card, "--framework", "torch")
    stack = plan["stack"]
    [torch] = stack["environments"][0]["frameworks"]
    assert (status, stack["arch"], stack["driver"]["modules"]) == (0, "aarch64", "open")
    [build] = [
        each
        for each in CATALOG.on(Architecture.AARCH64).builds
        if (each.name, each.version, each.variant) == ("torch", torch["version"], torch["variant"])
    ]
    assert (code in build.sass, build.source) == (True, ("arm-wheel",))


@pytest.mark.parametrize(("flags", "arch"), [((), "x86_64"), (("--arch", "AArch64"), "aarch64")])
def test_any_other_card_is_planned_for_x86_unless_asked(flags, arch):
    assert ask("plan", "--gpu", "H100", *flags)[1]["stack"]["arch"] == arch
    assert ask("check", "--gpu", "H100", *flags)[1]["example"]["arch"] == arch


@pytest.mark.parametrize("command", ["plan", "check"])
def test_an_arm_only_card_is_refused_on_x86(command):
    status, answer = ask(command, "--gpu", "GH200", "--arch", "x86_64")
    assert (status, answer["problems"][0]["code"]) == (1, "wrong-card")


@pytest.mark.parametrize("package", ["torch==2.5.1", "torch==2.10.0", "torch==2.1.0", "tensorflow"])
def test_check_says_that_a_plain_build_is_cpu_only(package):
    [problem] = ask("check", "--gpu", "GH200", "--package", package)[1]["problems"]
    assert (problem["code"], "CPU-only" in problem["message"]) == ("cpu-only-build", True)


def test_the_first_plain_torch_with_cuda_has_no_caveat():
    status, answer = ask("check", "--gpu", "GH200", "--package", "torch==2.11.0")
    assert (status, answer["problems"]) == (0, [])


def test_a_package_that_was_measured_on_x86_is_not_checked_on_arm():
    assert ask("check", "--gpu", "H100", "--package", "bitsandbytes")[1]["verdict"] == "fits"
    assert ask("check", "--gpu", "GH200", "--package", "bitsandbytes")[1]["verdict"] == "unknown"


def test_markers_are_those_of_the_hosts_cpu():
    packages = ("--package", "torch; platform_machine == 'x86_64'", "--package", "jax; platform_machine == 'aarch64'")
    [environment] = ask("plan", "--gpu", "GH200", *packages)[1]["stack"]["environments"]
    assert [each["name"] for each in environment["frameworks"]] == ["jax"]


@pytest.mark.parametrize("spec", [{"packages": ("torch",), "libtorch": "archive"}, {"djl": "auto"}])
def test_what_exists_only_for_x86_is_refused(spec):
    inputs = SolverInput(CATALOG, (CATALOG.card("GH200"),), arch=Architecture.AARCH64)
    with pytest.raises(Refusal, match=r"libtorch archive|DJL"):
        solve(inputs, Profile(environments={"e": EnvironmentSpec(**spec)}))


def test_a_dgx_keeps_its_driver_unless_the_profile_names_another():
    def driver(keeps_driver, wish="auto"):
        own = Offer(kind="driver", version="570.172.08", via="installed", modules="open")
        host = CATALOG, (CATALOG.card("GH200"),), CATALOG.system("ubuntu-24.04")
        inputs = SolverInput(*host, installed=(own,), keeps_driver=keeps_driver, arch=Architecture.AARCH64)
        environments = {"e": EnvironmentSpec(packages=("torch==2.16.0+cu132",))}
        return solve(inputs, Profile(driver=wish, environments=environments)).driver

    assert driver(keeps_driver=False).via == "distribution"
    assert driver(keeps_driver=True, wish="580").branch == "580"
    with pytest.raises(Refusal, match="570"):
        driver(keeps_driver=True)


def test_a_release_without_arm_drivers_asks_for_one_and_then_keeps_it():
    host = "--gpu", "GH200", "--os", "amzn-2023"
    code, refused = ask("plan", *host)
    assert (code, refused["problems"][0]["code"]) == (1, "no-package")
    assert refused["problems"][0]["fix"].startswith("Install a driver yourself")
    assert ask("plan", *host, "--driver", "580.95.05")[0] == 0


def test_a_labs_correction_reaches_the_record_of_its_cpu(tmp_path):
    key = "name: torch, version: 2.16.0, variant: cu132"
    (tmp_path / "catalog.yaml").write_text(
        f"builds:\n- {{{key}, note: x86}}\n- {{{key}, arch: [aarch64], note: arm}}\n"
    )
    corrected = catalog_overrides.apply(CATALOG, tmp_path / "catalog.yaml")
    assert len(corrected.builds) == len(CATALOG.builds)
    assert {each.note: each.arch for each in corrected.builds if each.note in ("x86", "arm")} == {
        "x86": ("x86_64",),
        "arm": ("aarch64",),
    }


@pytest.mark.parametrize(("name", "arch"), [("AArch64", "aarch64"), ("arm64", "aarch64"), ("AMD64", "x86_64")])
def test_a_cpu_goes_by_any_of_its_names(tmp_path, name, arch):
    correction = f"builds: [{{name: torch, version: 2.16.0, variant: cu132, arch: {name}, caps: [numpy<2]}}]"
    (tmp_path / "catalog.yaml").write_text(correction)
    stack = ask("plan", "--gpu", "H100", "--arch", name)[1]["stack"]
    assert (stack["arch"], "numpy<2" in str(stack["environments"])) == (arch, True)


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("frameworks: [{name: torch, cpu_only_until: {power9: 2.0}}]", "Use x86_64, amd64, aarch64, arm64 or sbsa."),
        ("other_systems: [{name: gentoo, glibc: new}]", "Write it in the form 12.4."),
        ("systems: [{id: proxmox-9, based_on: debian-99}]", "debian-13"),
        ("systems: [{id: proxmox-9, based_on: proxmox-8}]", "debian-13"),
    ],
)
def test_a_labs_mistake_about_a_platform_is_refused_with_what_to_write(tmp_path, text, fix):
    (tmp_path / "catalog.yaml").write_text(text)
    code, refused = ask("plan", "--gpu", "GH200")
    assert (code, fix in refused["problems"][0]["fix"]) == (2, True)
