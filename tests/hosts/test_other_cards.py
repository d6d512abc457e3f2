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


def test_toolkits_compilers_and_cudnn_from_conda_forge(lab):
    host = lab.start("conda", gpus=["10de:1eb8"], data={"gpurig_jupyter": False})
    lab.write(
        "profiles/conda.yaml",
        "driver: none\ncuda: 12.4\ncudnn: none\ngcc: 10\nenvironments:\n  old: {packages: [tensorflow==2.3.4]}\n",
    )
    code, [report] = lab.gpurig("apply", "-y", "--profile", "conda")
    assert (code, report["status"]) == (0, "rehearsed")
    assert [report["stack"][layer]["via"] for layer in ("cuda", "gcc")] == ["conda-forge", "conda-forge"]
    assert [results(report)["old", check] for check in ("cudnn load", "tensorflow cpu")] == ["passed", "passed"]
    assert "sm_75" in built_for(host, "sm_75")
    assert lab.gpurig("apply", "-y", "--profile", "conda")[1][0]["changes"] == []
