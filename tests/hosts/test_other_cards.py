import pytest
from labs import built_for, results

pytestmark = pytest.mark.slow


def test_auto_provisions_ampere_on_debian_13_and_kepler_on_debian_11(lab):
    ampere = lab.start("rtx3090", os="debian-13", gpus=["10de:2204"])
    kepler = lab.start("k80", os="debian-11", gpus=["10de:102d", "10de:102d"])
    assert lab.pyinfra("auto.py").returncode == 0
    code, reports = lab.gpurig("apply", "-y", "--profile", "auto")
    assert code == 0
    assert [(r["status"], r["changes"], r["stack"]["driver"]["branch"]) for r in reports] == [
        ("rehearsed", [], "550"),
        ("rehearsed", [], "470"),
    ]
    assert all(results(report)["torch", "torch cpu"] == "passed" for report in reports)
    assert "sm_86" in built_for(ampere, "sm_86")
    assert "sm_37" in built_for(kepler, "sm_37")
