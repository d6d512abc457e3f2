"""doctor and verify, for one host."""

from collections.abc import Callable, Iterator
from datetime import datetime, timezone

import pyinfra.api

from gpurig.diagnosis import table
from gpurig.diagnosis.examine import as_user, examine
from gpurig.diagnosis.findings import diagnose, environments, libraries
from gpurig.diagnosis.inspection import Inspection
from gpurig.errors import InputError
from gpurig.fleet import verdict
from gpurig.fleet.deploy import problems_of
from gpurig.fleet.planning import host_settings
from gpurig.fleet.report import Report
from gpurig.lab import Lab, Settings
from gpurig.record import TIME, Check, read_checks
from gpurig.steps import roles
from gpurig.steps.connection import Connection
from gpurig.text import printable

Visit = Callable[[Lab, Connection, Settings, Inspection, Report], None]


def visit(work: Visit, lab: Lab, pythons: tuple[str, ...], host: pyinfra.api.Host) -> Report:
    report, connection, settings = Report(host.name), Connection(host), host_settings(lab, host)
    try:
        work(lab, connection, settings, examine(lab, connection, settings, pythons), report)
    except InputError as error:
        raise InputError(f"{host.name}: {error.message}", error.fix) from None
    except Exception as error:
        report.stop(problems_of(error))
    return report


def doctor(lab: Lab, connection: Connection, settings: Settings, seen: Inspection, report: Report) -> None:
    report.status, report.found = "ok", list(table.rows(seen, lab.catalog))
    if problems := diagnose(seen, lab.catalog):
        report.stop(problems)


def verify(lab: Lab, connection: Connection, settings: Settings, seen: Inspection, report: Report) -> None:
    smoke, host = roles.load("smoke"), seen.host
    hidden = libraries.hidden_cards(seen)
    used = {card.pci_id for card in seen.cards}
    # A card that the catalog lacks cannot be built for, so it is left untested, and the host unproven.
    devices = [device for device in host.cards if device.pci_id in used or device.pci_id not in lab.catalog.by_pci_id]
    spec = {
        "cards": smoke.cards(seen.cards, host),
        "skip_device": verdict.REHEARSAL if seen.rehearsal else hidden and hidden.message,
        "user": "nobody" if host.record.current and not any("/" in env.name for env in seen.environments) else None,
        "tmp": settings.tmp if host.record.current else "/var/tmp",
        "toolkits": list(_toolkits(seen)),
        "environments": [
            {"name": env.name, "python": env.python, "frameworks": names}
            for env in seen.environments
            if (names := [*environments.frameworks(env, lab.catalog), *sorted(env.packages.keys() & _COMPANIONS)])
            and not env.in_user_site
        ],
    }
    output = connection.attempt(as_user(smoke.command(spec), seen.variables), timeout=7200)[1]
    checks = [*read_checks("smoke tests", printable(output).rpartition("\n")[2]), *_untested(seen)]
    verdict.conclude(report, checks, len(devices), rehearsal=seen.rehearsal, waiting=None)
    diagnosis = diagnose(seen, lab.catalog)
    # A stub under the name that only some programs open passes every test here, and still breaks those.
    decisive = [problem for problem in diagnosis if report.problems or problem.code == "library-shadowed"]
    if decisive:
        report.problems[:0] = decisive
        report.stop([])
    if report.status == "proven":
        report.proven_at = datetime.now(timezone.utc).strftime(TIME)


_COMPANIONS = {"torchvision", "torchaudio"}


def _toolkits(seen: Inspection) -> Iterator[dict[str, object]]:
    """gpurig's own, and the nvcc and cuDNN that this user gets."""
    paths = seen.host.record.current.paths if seen.host.record.current else {}
    own = {key.partition(":")[2]: path for key, path in paths.items() if key.partition(":")[0] == "cuda"}
    for name, cuda in own.items():
        stack = seen.host.record.current and seen.host.record.current.stack
        layer = stack.toolchains()[name].cuda if stack else None
        yield roles.load("smoke").toolkit(
            name, cuda, paths.get(f"cudnn:{name}" if name else "cudnn"), layer and layer.nvcc
        )
    nvcc = next((each.nvcc for each in seen.toolkits if each.on_path and each.nvcc[:-9] not in own.values()), None)
    cudnn = seen.picked("libcudnn.so.")
    if nvcc or cudnn:
        yield {"scope": "PATH" if own else "host", "nvcc": nvcc, "cudnn": cudnn and cudnn.folder}


def _untested(seen: Inspection) -> Iterator[Check]:
    for env in seen.environments:
        if env.error:
            yield Check("python", "failed", env.name, detail=env.error)
        elif env.in_user_site:
            yield Check("frameworks", "not-run", env.name, detail="they are in ~/.local, which the tests do not read")
