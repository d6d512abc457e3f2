"""CUDA toolkits, each in a prefix of its own. None is installed as a package, as those pull in a driver."""

from gpurig.errors import Problem, Refusal
from gpurig.record import Download
from gpurig.stack import Layer
from gpurig.steps import Steps, Target, installers, script

from ..gcc import c_compiler


def steps(target: Target) -> Steps:
    for environment, toolchain in target.stack.toolchains().items():
        if toolchain.cuda:
            yield from _install(target, toolchain.cuda, environment)


def _install(target: Target, cuda: Layer, environment: str) -> Steps:
    cxx = target.path("gcc", environment) or "/usr/bin/g++"
    prefix = target.prefix("cuda", cuda.version, _files(target, cuda), cxx)
    target.place("cuda", environment, prefix.path)
    if prefix.ready:
        return
    if cuda.via == "distribution":
        commands = [script(__file__, "unpack-debian.sh", prefix.path, *prefix.cached)]
    else:
        install = yield from installers.install_conda(prefix, f"{prefix.path}/conda")
        commands = [install, script(__file__, "arrange-conda.sh", prefix.path)]
    if cuda.nvcc:
        commands.append(script(__file__, "configure-nvcc.sh", prefix.path, c_compiler(cxx), cxx))
    yield from prefix.build(f"CUDA {cuda.version}", *commands)


def _files(target: Target, cuda: Layer) -> tuple[Download, ...]:
    if cuda.via == "conda-forge":
        return installers.conda_files(target, cuda.packages)
    if cuda.via != "distribution":
        raise Refusal(
            Problem("no-package", "gpurig cannot install from NVIDIA's site.", "Leave nvidia out of `sources`.")
        )
    files = target.pinned((target.host.os, cuda.packages), lambda: target.packages.files(cuda.packages))
    toolkit = next((file.package for file in files if file.name.startswith(f"{cuda.packages[0]}_")), None)
    if not str(toolkit).startswith(f"{cuda.packages[0]}={cuda.version}."):
        message = f"The catalog expects CUDA {cuda.version} from {target.host.os}, and apt offers {toolkit}."
        raise Refusal(Problem("stale-catalog", message, "Upgrade gpurig, or remove the apt source that offers it."))
    return files
