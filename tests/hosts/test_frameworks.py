import pytest
from labs import results

pytestmark = pytest.mark.slow
FRAMEWORKS = ("jax", "cupy", "onnxruntime")
# Their wheels bring CUDA's libraries, so the driver and the toolkit would only add time.
PROFILE = "driver: none\ncuda: none\nenvironments:\n" + "".join(f"  {n}: {{packages: [{n}]}}\n" for n in FRAMEWORKS)


def test_jax_cupy_and_onnxruntime_pass_their_cardless_checks_on_pascal(lab):
    host = lab.start("gtx1080ti", gpus=["10de:1b06"])
    lab.write("profiles/frameworks.yaml", PROFILE)
    code, [report] = lab.gpurig("apply", "-y", "--profile", "frameworks")
    assert (code, report["status"]) == (0, "rehearsed")
    for name in FRAMEWORKS:
        assert (results(report)[name, f"{name} cpu"], results(report)[name, f"{name} gpu0"]) == ("passed", "not-run")
    # Later releases of cuDNN have no code for Pascal.
    cudnn = "from importlib.metadata import version; print(version('nvidia-cudnn-cu12'))"
    for name in ("jax", "onnxruntime"):
        assert host.run(f'/opt/gpurig/envs/{name}/bin/python -c "{cudnn}"').stdout == "9.10.2.21\n"
