"""Run doctor or verify on one host."""

from collections.abc import Callable, Iterator
from datetime import datetime, timezone

import pyinfra.api

from gpurig.base.codes import Code
from gpurig.base.errors import InputError
from gpurig.base.failures import problems_of
from gpurig.base.text import printable
from gpurig.catalog import Catalog
from gpurig.config.lab import Lab
from gpurig.config.settings import Settings
from gpurig.diagnosis import table
from gpurig.diagnosis.examine import as_user, examine
from gpurig.diagnosis.findings import diagnose, environments, libraries
from gpurig.diagnosis.inspection import Inspection
from gpurig.model import smoke_spec
from gpurig.model.checks import HOST_LABEL, Check, Result, read_checks
from gpurig.model.record import TIME
from gpurig.model.report import Report, Status
from gpurig.model.smoke_spec import Spec
from gpurig.output.cards import summary
from gpurig.provision import audit, card_reports, verdict
from gpurig.provision.context import host_settings
from gpurig.remote import smoke
from gpurig.remote.connection import Connection

HostCommand = Callable[[Lab, Connection, Settings, Inspection, Report], None]


def run_on_host(
    work: HostCommand, lab: Lab, pythons: tuple[str, ...], host: pyinfra.api.Host, programs: tuple[str, ...] = ()
) -> Report:
    """Inspect a host, run `doctor` or `verify` on it, and return its report."""
    report, connection, settings = Report(host.name), Connection(host), host_settings(lab, host)
    try:
        work(lab, connection, settings, examine(lab, connection, settings, pythons, programs), report)
    except InputError as error:
        raise InputError(f"{host.name}: {error.message}", error.fix) from None
    except Exception as error:
        report.stop(problems_of(error))
    return report


def doctor(lab: Lab, connection: Connection, settings: Settings, inspection: Inspection, report: Report) -> None:
    """Fill the report with what the host has, and what is wrong with it."""
    report.status, report.found = Status.OK, list(table.rows(inspection, lab.catalog))
    report.due = [printable(str(each)) for each in inspection.due if not each.is_security]
    if problems := diagnose(inspection, lab.catalog):
        report.stop(problems)
    _add_health(lab, inspection, report)
    report.found += [
        ("health", card.health, f"{card.address}: {summary(card)}") for card in report.cards if card.readings
    ]


def _add_health(lab: Lab, inspection: Inspection, report: Report) -> None:
    used = {card.pci_id for card in inspection.cards}
    report.cards = card_reports.cards(inspection.host, lab.catalog, used, rehearsal=inspection.rehearsal)
    card_reports.fail_if_bad(report)


def verify(lab: Lab, connection: Connection, settings: Settings, inspection: Inspection, report: Report) -> None:
    """Run the smoke tests, compare gpurig's files, and diagnose what fails."""
    command = smoke.command(_spec(inspection, lab.catalog, settings))
    _, output = connection.attempt(
        as_user(command, inspection.variables), root=inspection.host.access.needs_root, timeout=7200
    )
    checks = [*read_checks("smoke tests", printable(output).rpartition("\n")[2]), *_untested(inspection)]
    if applied := inspection.host.record.current:
        audits = audit.audit(connection, inspection.host, applied.folders, deep=True)
        checks += audit.checks(inspection.host, applied, audits, list(audit.damaged_files(inspection.host)))
    # A card that the catalog lacks cannot be built for, so it is left untested, and the host unproven.
    ignored = lab.catalog.by_pci_id.keys() - {card.pci_id for card in inspection.cards}
    cards = sum(device.pci_id not in ignored for device in inspection.host.cards)
    verdict.conclude(report, checks, cards, rehearsal=inspection.rehearsal, waiting=None)
    # A stub under the name that only some programs open passes every test here, and still breaks those.
    causes = [
        each
        for each in diagnose(inspection, lab.catalog)
        if each.code == Code.LIBRARY_SHADOWED or (report.problems and each.code != Code.SECURITY_UPDATE)
    ]
    if causes:
        report.problems[:0] = causes
        report.stop([])
    _add_health(lab, inspection, report)
    if report.status == Status.FAILED and applied:
        audit.withdraw_proof(connection)
    if report.status == Status.PROVEN:
        report.proven_at = datetime.now(timezone.utc).strftime(TIME)


def _spec(inspection: Inspection, catalog: Catalog, settings: Settings) -> Spec:
    hidden, is_provisioned = libraries.hidden_cards(inspection), inspection.host.record.current is not None
    # gpurig's own environments have plain names and are for every user. Any other may be private.
    is_shared = is_provisioned and not any("/" in env.name for env in inspection.environments)
    skip_device = hidden.message if hidden else None
    return Spec(
        cards=smoke.cards(inspection.cards, inspection.host),
        skip_device=verdict.REHEARSAL if inspection.rehearsal else skip_device,
        user="nobody" if is_shared else None,
        tmp=settings.tmp if is_provisioned else "/var/tmp",
        toolkits=list(_toolkits(inspection)),
        environments=list(_environments(inspection, catalog)),
        peer_copies=True,
        all_reduce=True,
    )


def _toolkits(inspection: Inspection) -> Iterator[smoke_spec.Toolkit]:
    """Yield gpurig's own toolkits, and the nvcc and cuDNN that this user gets."""
    applied = inspection.host.record.current
    own = smoke.toolkits(applied) if applied else []
    yield from own
    tested = {toolkit.nvcc for toolkit in own}
    nvcc = next((each.nvcc for each in inspection.toolkits if each.on_path and each.nvcc not in tested), None)
    cudnn = inspection.first_library("libcudnn.so.")
    if nvcc or cudnn:
        yield smoke_spec.Toolkit("PATH" if own else HOST_LABEL, nvcc, cudnn.folder if cudnn else None)


def _environments(inspection: Inspection, catalog: Catalog) -> Iterator[smoke_spec.Environment]:
    """Yield gpurig's own environments, and any other that has a framework."""
    companions = [name for framework in catalog.frameworks for name in framework.companions]
    applied = inspection.host.record.current
    own = {each.name: each for each in applied.stack.environments} if applied else {}
    for env in inspection.environments:
        frameworks = [*environments.frameworks(env, catalog), *(name for name in companions if name in env.packages)]
        if env.in_user_site:
            continue
        if applied and env.name in own:
            venv = env.python.removesuffix("/bin/python")
            described = smoke.environment(own[env.name], venv, applied.packages.get(env.name), catalog)
            yield described._replace(frameworks=frameworks)
        elif frameworks:
            yield smoke_spec.Environment(env.name, env.python, frameworks)


def _untested(inspection: Inspection) -> Iterator[Check]:
    for env in inspection.environments:
        if env.error:
            yield Check("python", Result.FAILED, env.name, detail=env.error)
        elif env.in_user_site:
            yield Check(
                "frameworks", Result.NOT_RUN, env.name, detail="they are in ~/.local, which the tests do not read"
            )
