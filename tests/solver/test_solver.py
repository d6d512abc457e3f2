import logging

import msgspec
import pytest

from gpurig import catalog
from gpurig.base.errors import Refusal
from gpurig.catalog.records import Offer
from gpurig.config.profiles import Profile
from gpurig.solver import SolverInput, cards, solve

CATALOG = catalog.load()
TORCH = {"torch": {"packages": ["torch"]}}


def stack_for(names, system="debian-12", facts=None, **profile):
    found = CATALOG.system(system)
    gpus = tuple(map(CATALOG.card, names.split(",")))
    return solve(SolverInput(CATALOG, gpus, found, found.glibc, **facts or {}), msgspec.convert(profile, Profile))


def refusal(*arguments, **options):
    with pytest.raises(Refusal) as raised:
        stack_for(*arguments, **options)
    return raised.value.problems[0]


def having(version, **more):
    return {"installed": (Offer(kind="driver", version=version, via="installed", modules="proprietary"),), **more}


def test_an_installed_driver_that_fits_is_kept_and_limits_the_rest():
    stack = stack_for("RTX 3090", facts=having("470.256.02"), environments=TORCH)
    assert (stack.driver.via, stack.environments[0].frameworks[0].variant) == ("installed", "cu118")


def test_an_installed_driver_that_ignores_the_card_is_not_kept():
    assert stack_for("K80", facts=having("535.261.03")).driver.key == ("driver", "470.256.02", "distribution")


def test_a_working_driver_newer_than_the_catalog_is_kept():
    assert stack_for("RTX 3090", facts=having("700.10", driver_works=True)).driver.version == "700.10"


def test_driver_none_is_limited_only_by_an_installed_driver():
    free = stack_for("RTX 3090", driver="none", environments=TORCH)
    limited = stack_for("RTX 3090", facts=having("470.256.02"), driver="none", environments=TORCH)
    assert (free.driver, limited.driver) == (None, None)
    assert [stack.environments[0].frameworks[0].variant for stack in (free, limited)] == ["cu132", "cu118"]
    assert refusal("K80", facts=having("535.261.03"), driver="none").code == "driver-dropped-gpu"


def test_a_host_stays_on_its_versions():
    pinned = {"torch": {"packages": ["torch==2.5.1"], "python": "3.10"}}
    old = stack_for("RTX 3090", cuda="11.8", environments=pinned)
    again = stack_for("RTX 3090", facts={"previous": old}, environments=TORCH)
    assert [layer.key for layer in again.layers()] == [layer.key for layer in old.layers()]
    assert again.environments[0].requirements == old.environments[0].requirements


def test_an_environment_gets_its_own_toolchain_only_where_it_needs_one():
    plain = {"plain": {"packages": ["six"]}}
    stack = stack_for("T4", environments=TORCH | plain | {"old": {"packages": ["tensorflow==2.3.4"]}})
    torch, plain, old = stack.environments
    assert plain.toolchain == stack.toolchain
    # load_inline needs an nvcc that can compile torch's headers.
    assert torch.toolchain.cuda.version[:2] == torch.frameworks[0].cuda[:2]
    assert (old.toolchain.cuda.version, old.toolchain.cudnn.version) == ("10.1", "7.6.5.32")


def test_companions_and_forgotten_caps_come_along():
    [env] = stack_for("GT 710", environments={"torch": {"packages": ["torchvision", "scipy"]}}).environments
    assert env.requirements == ("torch==1.3.0", "torchvision==0.4.1", "numpy<2", "scipy")
    assert {"pillow<7", "torchaudio==0.3.1"} <= set(env.constraints)


@pytest.mark.parametrize(
    ("card", "profile", "code"),
    [
        ("GT 710", {"cuda": "12.2"}, "toolkit-lacks-arch"),
        ("GT 710", {"gcc": "12"}, "gcc-too-new"),
        ("GT 710", {"cudnn": "8.9"}, "cudnn-mismatch"),
        ("V100", {"modules": "open"}, "open-module-unsupported"),
        ("RTX 5090", {"modules": "proprietary"}, "open-module-required"),
        ("K80", {"environments": {"e": {"packages": ["torch==2.7.1+cu118"]}}}, "cudnn-mismatch"),
        ("GT 710", {"environments": {"e": {"packages": ["tensorflow"], "cuda": "none"}}}, "library-not-found"),
    ],
)
def test_a_pin_is_refused_rather_than_bent(card, profile, code):
    problem = refusal(card, **profile)
    assert (problem.code, problem.certain) == (code, True)


def test_tensorflow_needs_avx():
    environments = {"e": {"packages": ["tensorflow"]}}
    assert refusal("GT 710", facts={"avx": False}, environments=environments).code == "cpu-lacks-avx"


def test_a_kernel_too_new_for_the_branch_is_refused():
    assert refusal("GT 710", facts={"kernel": "6.12.95+bpo-amd64"}).code == "module-not-built"


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"packages": ["torch"], "cuda": "12.4"}, "CUDA 12.4 dropped sm_37"),
        ({"packages": ["torch"], "cudnn": "8.9"}, "cuDNN 8.9"),
        ({"packages": ["torch"], "gcc": "13"}, "not 13"),
        ({"packages": ["torch"], "python": "3.13"}, "not 3.13"),
        ({"packages": ["tensorflow==2.3.4"], "cudnn": "none"}, "needs cuDNN"),
        ({"compile": True, "cuda": "12.4"}, "CUDA 12.4 dropped sm_37"),
    ],
)
def test_an_optional_environment_is_skipped_whichever_layer_fails(spec, words):
    stack = stack_for("K80", environments=TORCH | {"extra": spec | {"optional": True}})
    assert [env.name for env in stack.environments] == ["torch"]
    assert words in stack.skipped["extra"]
    assert words in refusal("K80", environments=TORCH | {"extra": spec}).message


def test_a_skipped_environment_leaves_no_trace_in_the_hosts_toolchain():
    extra = {"packages": ["torch==1.10.0+cu102"], "cuda": "12.4", "optional": True}
    stack = stack_for("K80", "el-8", environments={"extra": extra})
    assert msgspec.structs.replace(stack, skipped={}) == stack_for("K80", "el-8")
    assert list(stack.skipped) == ["extra"]


NVIDIA = ", so it comes from NVIDIA's repository"


@pytest.mark.parametrize(
    ("card", "system", "options", "reason"),
    [
        ("RTX 3090", "debian-12", {}, "the newest in debian-12 that fits"),
        ("RTX 5090", "debian-12", {}, "no driver in debian-12 fits" + NVIDIA),
        (
            "RTX 4090",
            "ubuntu-18.04",
            {},
            "the drivers in ubuntu-18.04 that fit the cards are a last resort (May need Ubuntu Pro)" + NVIDIA,
        ),
        ("RTX 3090", "debian-12", {"cuda": "13.0"}, "no driver in debian-12 fits the rest of the profile" + NVIDIA),
        (
            "RTX 3090",
            "debian-12",
            {"facts": {"sources": ("nvidia", "conda-forge")}},
            "`sources` leaves out the distribution" + NVIDIA,
        ),
    ],
)
def test_the_drivers_reason_is_the_real_one(card, system, options, reason):
    assert stack_for(card, system, **options).driver.reason == reason


@pytest.mark.parametrize(("system", "branch"), [("debian-12", "580"), ("ubuntu-24.04", "535")])
def test_a_driver_that_is_only_kept_says_so(system, branch):
    previous = stack_for("RTX 3090", system, driver=branch)
    driver = stack_for("RTX 3090", system, facts={"previous": previous}).driver
    assert (driver.branch, driver.reason) == (branch, "already there, and it fits")


@pytest.mark.parametrize(
    ("package", "cuda", "which"),
    [
        ("torch", "auto", "official build"),
        ("torch<2.6", "auto", "official build of torch<2.6"),
        ("torch", "11.8", "official build for `cuda: 11.8`"),
        ("jax", "auto", "verified official build"),
    ],
)
def test_a_build_is_called_the_newest_only_where_it_is(package, cuda, which):
    [env] = stack_for("RTX 3090", "ubuntu-24.04", cuda=cuda, environments={"e": {"packages": [package]}}).environments
    assert env.frameworks[0].reason == f"the newest {which} that fits this host (sm_86)"


def test_a_pinned_python_is_said_to_be_asked_for():
    [env] = stack_for("T4", environments={"e": {"python": "3.9"}}).environments
    assert env.python.reason == "asked for (3.9)"


@pytest.mark.parametrize(
    ("torch", "python"), [("2.0.1", "3.10"), ("2.2.2", "3.11"), ("2.3.1", "3.11"), ("2.4.1", "3.12"), ("2.5.1", "3.12")]
)
def test_torch_gets_the_newest_python_on_which_it_compiles(torch, python):
    [env] = stack_for("RTX 4090", environments={"e": {"packages": [f"torch=={torch}"]}}).environments
    assert env.python.version == python


def test_a_python_on_which_torch_cannot_compile_is_given_if_asked_for_and_then_kept():
    wishes = {"packages": ["torch==2.5.1"]}
    previous = stack_for("RTX 4090", environments={"e": wishes | {"python": "3.13"}})
    [env] = stack_for("RTX 4090", facts={"previous": previous}, environments={"e": wishes}).environments
    assert env.python.version == "3.13"


def test_each_rejected_candidate_is_logged_with_its_reason(caplog):
    caplog.set_level(logging.DEBUG, "gpurig.solver")
    stack_for("GT 710", environments=TORCH | {"new": {"packages": ["torch>=2"], "optional": True}})
    stack_for("GT 710")
    stack_for("RTX 3090", cuda="13.0")
    for start in [
        "Rejected driver 535.261.03 (proprietary) from distribution: Driver 535.261.03 ignores the GeForce GT 710",
        "Rejected driver 535.261.03 (proprietary) from distribution: CUDA 13.0 needs driver 580",
        "Rejected torch 1.3.1+cu101: torch 1.3.1+cu101 has no code for the GeForce GT 710",
        "Rejected torch 1.6.0+cu101: The environment lacks `allow: [community]`.",
        "Rejected python 3.11 from conda-forge: torch 1.3.0+cu101 has wheels for Python",
        "Rejected gcc 12 from distribution: CUDA 11.8 works with GCC up to 11",
        "Rejected cudnn 8.9.6.50 from pypi: cuDNN 8.9.6.50 needs capability 5.0",
        "Rejected the optional environment new: ",
    ]:
        assert any(message.startswith(start) for message in caplog.messages), start
    assert {record.levelno for record in caplog.records} == {logging.DEBUG}


@pytest.mark.parametrize(
    ("card", "system", "profile", "code"),
    [
        ("K80", "debian-12", {"driver": "450"}, "no-package"),
        ("T4", "debian-12", {"cuda": "13.0", "gcc": "5"}, "gcc-too-old"),
        ("T4", "ubuntu-18.04", {"environments": {"e": {"packages": ["torch==2.16.0"]}}}, "glibc-too-old"),
        ("T4", "debian-12", {"environments": {"e": {"packages": ["torch==2.0.1", "jax>=0.11"]}}}, "cudnn-mismatch"),
    ],
)
def test_the_rarer_refusals_have_their_own_codes(card, system, profile, code):
    old_gcc = Offer(kind="gcc", version="5", via="installed")
    assert refusal(card, system, facts={"installed": (old_gcc,)}, **profile).code == code


def test_a_profile_that_ignores_every_card_is_refused():
    with pytest.raises(Refusal) as raised:
        cards.select([CATALOG.card("T4").pci_id], Profile(ignore_gpus=("T4",)), CATALOG)
    assert raised.value.problems[0].code == "no-gpu"


def test_a_card_built_into_another_cpu_is_refused():
    problem = refusal("GB200", "ubuntu-24.04", environments=TORCH)
    assert (problem.code, problem.certain, "aarch64" in problem.message) == ("wrong-card", True, True)
