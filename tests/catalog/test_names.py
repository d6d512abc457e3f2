import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpurig import catalog
from gpurig.base.errors import InputError, Refusal
from gpurig.catalog import names

GPUS = catalog.load().gpus


@pytest.mark.parametrize(
    ("text", "pci_id"),
    [
        ("1080ti", "1b06"),
        ("RTX3090", "2204"),
        ("rtx 3090 24GB", "2204"),
        ("Tesla V100-SXM2-16GB", "1db1"),
        ("NVIDIA GeForce 5080", "2c02"),
        ("a100 80gb", "20b2"),
        ("h100", "2330"),
        ("RTX 4050", "28a1"),
        ("NVIDIA DGX Spark", "2e12"),
        ("DGX A100", "20b0"),
        ("DGX A100 640GB", "20b2"),
        ("DGX-2", "1db8"),
        ("DGX-1 V100", "1db1"),
        ("HGX H100 8-GPU", "2330"),
        ("DGX H200", "2335"),
        ("HGX H20", "2329"),
        ("HGX B200", "2901"),
        ("DGX B300", "3182"),
        ("DGX GB200 NVL72", "2941"),
        ("DGX GB300", "31c2"),
        ("DGX Station GB300", "31c3"),
        ("0x10DE:0x128B", "128b"),
        ("GPU 0: Tesla T4 (UUID: GPU-1234)", "1eb8"),
        ("01:00.0 VGA compatible controller: NVIDIA Corporation GF119 [GeForce GT 710] (rev a1)", "104d"),
        ("01:00.0 VGA compatible controller [0300]: NVIDIA Corporation GK208B [GeForce GT 710] [10de:128b]", "128b"),
        ("41:00.0 3D controller: NVIDIA Corporation Device 2331 (rev a1)", "2331"),
    ],
)
def test_names_as_people_write_them(text, pci_id):
    gpu, warning = names.choose(text, GPUS)
    assert (gpu.pci_id, warning) == (f"10de:{pci_id}", "")


def test_another_model_is_no_variant():
    assert not any("Ti" in gpu.name for gpu in names.matching("RTX 3060", GPUS))


def test_a_name_with_several_chips_gives_their_ids():
    gpu, warning = names.choose("GT 710", GPUS)
    assert (gpu.pci_id, "10de:104d" in warning) == ("10de:128b", True)
    with pytest.raises(InputError, match=r"Fermi 2\.1 \(10de:0f02"):
        names.choose("GT 730", GPUS)


def test_a_machine_that_was_sold_with_several_chips_gives_their_ids():
    with pytest.raises(InputError, match=r"Pascal 6\.0 \(10de:15f9\) and Volta"):
        names.choose("DGX-1", GPUS)


def test_a_typo_gets_suggestions():
    with pytest.raises(InputError, match="Did you mean RTX 3090"):
        names.choose("RTX 3099", GPUS)


def test_every_card_is_found_by_its_own_name():
    assert [gpu.name for gpu in GPUS if gpu not in names.matching(gpu.name, GPUS)] == []


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text() | st.from_regex(r"(gtx|rtx|tesla|\[|10de:| |[0-9]{1,4}|ti|gb){1,6}", fullmatch=True))
def test_any_text_gives_a_card_or_a_reason(text):
    try:
        found = [names.choose(text, GPUS)[0]]
    except (InputError, Refusal):
        found = []
    assert set(found) <= set(GPUS)
