import pytest
from labs import built_for, results

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("system", "gpus", "branch", "architecture"),
    [("debian-13", ["10de:2204"], "550", "sm_86"), ("debian-11", ["10de:102d", "10de:102d"], "470", "sm_37")],
    ids=["rtx3090", "k80"],
)
def test_auto_provisions_other_cards_on_other_debians(lab, system, gpus, branch, architecture):
    host = lab.start("auto", os=system, gpus=gpus)
    assert lab.pyinfra("auto.py").returncode == 0
    code, [report] = lab.gpurig("apply", "-y", "--profile", "auto")
    assert (code, report["status"], report["changes"]) == (0, "rehearsed", [])
    assert report["stack"]["driver"]["branch"] == branch
    assert results(report)["torch", "torch cpu"] == "passed"
    assert architecture in built_for(host, architecture)
