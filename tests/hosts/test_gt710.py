"""The main job, on one bare Debian 12 host with real packages. The tests share it, and leave it converged."""

import re

import pytest
from labs import built_for, files, output, results

pytestmark = pytest.mark.sandbox
TORCH = "/opt/gpurig/envs/torch"


@pytest.fixture(scope="module")
def first_run(module_lab):
    host = module_lab.start("gt710")
    before = files(host)
    dry = module_lab.gpurig("apply", "--dry")
    untouched = files(host) == before and not host.run("ls -d /var/tmp/gpurig*").stdout
    run = module_lab.pyinfra("gt710.py")
    assert run.returncode == 0, run.stderr
    return dry, untouched, run


@pytest.fixture
def host(module_lab, first_run):
    return module_lab.hosts[0]


def test_dry_lists_the_steps_that_then_run_and_changes_nothing(first_run):
    (code, [report]), untouched, run = first_run
    assert (code, report["status"], untouched) == (0, "ok", True)
    performed = re.findall(r"Starting nested operation: (.*?) *$", run.stderr, re.MULTILINE)
    assert sorted(performed) == sorted([*report["changes"], "run the smoke tests"])


def test_driver_470_is_built_held_and_alone(host):
    assert output(host, "sudo modinfo -F version /lib/modules/*/updates/dkms/nvidia-tesla-470.ko").startswith("470.")
    assert "nvidia-tesla-470-kernel-dkms" in output(host, "apt-mark showhold")
    assert output(host, "readlink -f /usr/lib/x86_64-linux-gnu/libcuda.so.1").split(".so.")[1].startswith("470.")
    assert output(host, "sudo find /usr /opt -name 'lib*.so.535*'") == ""
    assert "blacklist nova_core" in output(host, "cat /etc/modprobe.d/gpurig.conf")


def test_nvcc_builds_for_kepler_with_gcc_11_and_the_default_compiler_stays(host):
    assert "sm_35" in built_for(host, "sm_35", f"{TORCH}/bin/activate")
    assert "release 11.8" in output(host, ". /opt/gpurig/activate && nvcc --version")
    assert output(host, f". {TORCH}/bin/activate && g++ -dumpversion && deactivate && g++ -dumpversion") == "11\n12"
    assert "/usr/bin/gcc-11" in output(host, "update-alternatives --list gcc")


def test_frameworks_work_for_any_user_without_activation(host):
    versions = "import sys, torch, torchvision; print(sys.version[:3], torch.__version__)"
    assert output(host, f"cd / && sudo -u nobody {TORCH}/bin/python -c '{versions}'") == "3.7 1.3.0"
    probe = (
        'import ctypes, tensorflow as tf; ctypes.CDLL("libcusolver.so.11");'
        'print(ctypes.CDLL("libcudnn.so.8").cudnnGetVersion(), tf.sysconfig.get_build_info())'
    )
    found = output(host, f"/opt/gpurig/envs/tensorflow/bin/python -c '{probe}'")
    assert found.startswith("8700 ")
    assert "sm_35" in found


def test_second_run_changes_nothing_and_ends_rehearsed(module_lab, host):
    before = files(host)
    assert module_lab.pyinfra("gt710.py").returncode == 0
    code, [report] = module_lab.gpurig("apply", "-y")
    assert (code, report["status"], report["changes"], report["proven_at"]) == (0, "rehearsed", [], None)
    assert files(host) == before
    assert all(check["result"] == ("not-run" if check["device"] else "passed") for check in report["checks"])
    assert {("host", "nvcc build"), ("host", "cudnn load"), ("tensorflow", "tensorflow cpu")} < results(report).keys()


def test_without_rehearsal_the_run_fails_and_says_why(module_lab, host):
    run = module_lab.pyinfra("gt710.py", "--data", "gpurig_rehearsal=false", "--no-wait")
    assert run.returncode == 1
    assert f"{host.name}: failed" in run.stderr
    assert "NO_DEVICE" in run.stderr
    assert "gpurig_rehearsal" in run.stderr


@pytest.mark.parametrize(
    ("damage", "repair"),
    [
        (f"sudo rm -r {TORCH}/lib/python3.7/site-packages/torchvision", "restore environment torch"),
        (f"sudo rm -r $(readlink {TORCH}) {TORCH}", "install environment torch"),
        ("sudo dpkg --force-hold -r nvidia-tesla-470-smi", "install driver 470"),
    ],
)
def test_what_was_deleted_is_restored(module_lab, host, damage, repair):
    output(host, damage)
    code, [report] = module_lab.gpurig("apply", "-y")
    assert (code, report["status"]) == (0, "rehearsed")
    assert any(change.startswith(repair) for change in report["changes"])
    assert not any("tensorflow" in change for change in report["changes"])
    output(host, f"{TORCH}/bin/python -c 'import torchvision' && command -v nvidia-smi")


def test_default_gcc_is_switched_and_dkms_keeps_the_kernels(module_lab, host):
    module_lab.write("profiles/old-gcc.yaml", "extends: gt710\ndefault_gcc: true\n")
    assert module_lab.gpurig("apply", "-y", "--profile", "old-gcc")[0] == 0
    assert output(host, "gcc -dumpversion") == "11"
    assert output(host, ". /etc/dkms/framework.conf.d/gpurig.conf && gcc -dumpversion") == "12"
    assert module_lab.gpurig("apply", "-y")[0] == 0
    assert output(host, "gcc -dumpversion") == "12"
