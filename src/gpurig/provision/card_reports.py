"""Put the health of a host's cards in its report. A bad card fails the host."""

from collections.abc import Collection, Iterable

from gpurig.base.codes import Code
from gpurig.base.errors import Problem
from gpurig.base.text import printable
from gpurig.catalog import Catalog
from gpurig.model import card_health
from gpurig.model.host import HostFacts
from gpurig.model.report import CardReport, Health, Report


def cards(
    host: HostFacts, catalog: Catalog, used: Collection[str] | None = None, *, rehearsal: bool
) -> list[CardReport]:
    """Judge the cards with these PCI ids, or all. Of one that NVIDIA's driver does not hold, nothing is known."""
    devices = [device for device in host.cards if used is None or device.pci_id in used]
    served = [each.address for each in devices if each.driver == "nvidia" or each.address in host.gpus.answering]
    if rehearsal:
        # Its cards are not meant to work, so one that NVML does not list has not been lost.
        served = [address for address in served if address in (host.gpus.readings or {})]
    assessed = card_health.assess(served, host.gpus.readings, host.gpus.xids or ())
    reports = []
    for device in devices:
        known, found = catalog.by_pci_id.get(device.pci_id), assessed.get(device.address)
        report = CardReport(known.name if known else device.pci_id, device.address)
        if found:
            report.health, report.readings = Health(found.health), dict(found.readings)
            report.problems = problems(report, found.findings)
        reports.append(report)
    return reports


def problems(card: CardReport, findings: Iterable[card_health.Finding]) -> list[Problem]:
    """Turn findings into problems. A warning is one that is not certain."""
    return [
        Problem(
            Code(finding.code),
            f"The {card.name} at {card.address} {finding.message}.",
            finding.fix,
            certain=finding.level == card_health.BAD,
            evidence=(printable(finding.evidence),) if finding.evidence else (),
        )
        for finding in findings
    ]


def fail_if_bad(report: Report) -> None:
    bad = (problem for card in report.cards for problem in card.problems if problem.certain)
    if new := [problem for problem in bad if problem not in report.problems]:
        report.stop(new)
