"""Make a fix exact, by asking the solver what works on this host as it is."""

from msgspec.structs import replace

from gpurig.catalog import Catalog
from gpurig.diagnosis.inspection import Inspection
from gpurig.errors import Problem, Refusal
from gpurig.solver.combination import Combination, witness
from gpurig.stack import Environment


def with_working_versions(
    problem: Problem, seen: Inspection, catalog: Catalog, *, framework: str = "", python: str = "", cuda: str = ""
) -> Problem:
    # Keeping the driver and the Python is the smallest change; then the Python may go, then the driver too.
    for driver, kept_python in dict.fromkeys([(seen.driver, python), (seen.driver, ""), (None, "")]):
        given = Combination(
            seen.cards,
            driver=driver,
            python=kept_python or None,
            cuda=cuda or None,
            frameworks=(framework,) if framework else (),
        )
        try:
            stack = witness(catalog, given)
        except Refusal:
            continue
        toolkit = stack.toolchain.cuda
        advice = _install(stack.environments[0], python) if framework else f"Use CUDA {toolkit and toolkit.version}"
        needs = f", with driver {stack.driver.branch}" if stack.driver and not driver else ""
        return replace(problem, fix=f"{advice}{needs}.")
    return problem


def _install(environment: Environment, python: str) -> str:
    build = environment.frameworks[0]
    packages = " ".join(f"'{text}'" for text in environment.requirements)
    index = (
        f" {'--find-links' if build.index.endswith('.html') else '--extra-index-url'} {build.index}"
        if build.index
        else ""
    )
    where = (
        "" if environment.python.version == python else f" in a new environment on Python {environment.python.version}"
    )
    return f"Run `pip install --force-reinstall {packages}{index}`{where}"
