import json

import jsonschema
import pytest
import yaml
from click.testing import CliRunner
from labs import ROOT

from gpurig.cli import main
from gpurig.config.profiles import SHIPPED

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
        ("Tesla K80", "debian-11", "470 proprietary 11.2 8.7.0.84 10 2.0.1+cu117/3.10"),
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


@pytest.mark.parametrize(
    ("card", "build"),
    [
        ("GT 710", "1.3.0+cu101"),
        ("GTX 1080 Ti", "2.14.1+cu126"),
        ("V100", "2.14.1+cu126"),
        ("RTX 3090", "2.16.0+cu132"),
        ("RTX 5090", "2.16.0+cu132"),
    ],
)
def test_the_newest_torch_that_runs(card, build):
    assert build in summary(plan("--gpu", card, "--framework", "torch")[1]["stack"])


def test_no_torch_runs_on_capability_3_0():
    code, answer = plan("--gpu", "GTX 770", "--framework", "torch")
    assert (code, answer["problems"][0]["code"]) == (1, "arch-not-in-build")
    assert "cupy 12.3.0" in answer["problems"][0]["fix"]


@pytest.mark.parametrize("framework", ["tensorflow", "jax"])
def test_a_floating_cudnn_is_pinned_for_pascal(framework):
    [env] = plan("--gpu", "1080ti", "--framework", framework)[1]["stack"]["environments"]
    assert "nvidia-cudnn-cu12==9.10.2.21" in env["constraints"]


def test_what_the_catalog_cannot_tell_is_unknown():
    assert plan("--gpu", "T4", "--framework", "torch==9.0")[0] == 3
    assert plan("--gpu", "10de:ffff")[0] == 3
    assert plan("--gpu", "RTX 5090", "--framework", "tensorflow")[0] == 3


def test_several_cards_get_one_stack_or_a_refusal_naming_two(tmp_path):
    assert summary(plan("--gpu", "K80", "--gpu", "3090")[1]["stack"]).endswith("2.3.1+cu118/3.11")
    cards = ("--gpu", "GT 710", "--gpu", "T4", "--gpu", "RTX 4090")
    message = plan(*cards)[1]["problems"][0]["message"]
    assert ("GT 710" in message, "T4" in message, "RTX 4090" in message) == (True, False, True)
    (tmp_path / "screen.yaml").write_text("extends: auto\nignore_gpus: [GT 710]\n")
    assert [gpu["name"] for gpu in plan(*cards, "--profile", "screen.yaml")[1]["stack"]["gpus"]] == [
        "Tesla T4",
        "GeForce RTX 4090",
    ]


def test_an_optional_environment_is_skipped_with_the_reason(tmp_path):
    (tmp_path / "p.yaml").write_text("extends: auto\nenvironments:\n  new: {packages: [torch>=2], optional: yes}\n")
    stack = plan("--gpu", "GT 710", "--profile", "p.yaml")[1]["stack"]
    assert [env["name"] for env in stack["environments"]] == ["torch"]
    assert "no code for the GeForce GT 710" in stack["skipped"]["new"]


def test_a_lab_adds_a_card_and_corrects_a_build(tmp_path):
    (tmp_path / "catalog.yaml").write_text(
        "gpus:\n- {pci_id: '10de:ffff', name: RTX 9090, architecture: Blackwell, capability: 120, first_driver: 580}\n"
        "builds:\n- {name: torch, version: 2.16.0, variant: cu132, sass: [75]}\n"
    )
    stack = plan("--gpu", "9090")[1]["stack"]
    assert summary(stack).endswith("2.15.0+cu132/3.13")
    assert any("Unverified" in note and "10de:ffff" in note for note in stack["notes"])
    (tmp_path / "catalog.yaml").write_text("gpus:\n- {pci_id: '10de:ffff'}\n")
    assert "catalog.yaml: gpus, record 1" in plan("--gpu", "T4")[1]["problems"][0]["message"]


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_shipped_profile_has_a_deploy_fits_the_schema_and_is_its_cards_default(path):
    assert f'provision("{path.stem}")' in (ROOT / "deploys" / f"{path.stem}.py").read_text()
    profile = yaml.safe_load(path.read_text())
    jsonschema.validate(profile, json.loads((ROOT / "docs/profile.schema.json").read_text()))
    assert path.stem == "auto" or plan("--profile", path.stem)[0] == 0
    if profile.get("default"):
        code, answer = plan("--gpu", profile["gpus"][0])
        assert (code, answer["assumptions"][-1]) == (0, f"No --profile given: using {path.stem}.")


def test_the_published_schema_is_current():
    assert CliRunner().invoke(main, ["schema"]).stdout == (ROOT / "docs/profile.schema.json").read_text()


def test_a_lab_may_list_a_toolkits_releases(tmp_path):
    (tmp_path / "catalog.yaml").write_text("cuda:\n- {version: '12.4', releases: [{version: 12.4.1}]}\n")
    assert plan("--gpu", "T4")[0] == 0


def test_packages_a_project_and_frameworks_share_one_environment(tmp_path):
    (tmp_path / "requirements.txt").write_text("--extra-index-url https://example.org/simple\ntqdm==4.66.0\n")
    code, answer = plan("--gpu", "v100", "--framework", "torch==2.8.0", "--package", "vllm", "--project", ".")
    [environment] = answer["stack"]["environments"]
    assert (code, environment["name"]) == (0, "main")
    assert environment["packages"] == [
        {"name": "torch", "version": "2.8.0", "checked": True},
        {"name": "vllm", "version": "0.11.0", "checked": True},
        {"name": "tqdm", "version": "4.66.0", "checked": False},
    ]


@pytest.mark.parametrize(
    "line",
    [
        "roles: [absent]",
        "environments: {a: {recipes: [absent]}}",
        "environments: {a: {project: absent}}",
        "system_packages: [absent-]",
    ],
)
def test_what_apply_would_refuse_in_a_profile_is_refused(tmp_path, line):
    (tmp_path / "own.yaml").write_text(line)
    code, answer = plan("--gpu", "v100", "--profile", "own.yaml")
    assert code == 2
    assert "absent" in answer["problems"][0]["message"]
