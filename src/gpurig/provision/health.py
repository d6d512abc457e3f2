"""Add to a host's report its last proof, its new faults, and the software that is the last for its cards."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from gpurig.base.codes import Code
from gpurig.base.errors import Problem
from gpurig.base.text import listed, printable
from gpurig.base.versions import at_least
from gpurig.catalog import Catalog
from gpurig.catalog.records import Gpu
from gpurig.model import updates
from gpurig.model.host import HostFacts
from gpurig.model.report import CardReport, Report
from gpurig.model.stack import Stack
from gpurig.provision import card_reports
from gpurig.solver import rules
from gpurig.solver.cards import usual_cpu
from gpurig.steps import Target


def describe(report: Report, target: Target) -> None:
    host, proof = target.host, target.host.record.proof
    report.stack, report.last_proof = target.stack, proof.at if proof else None
    report.last_of = list(end_of_support(target.stack, target.catalog))
    report.due, report.cards = what_is_due(host), cards(target)
    if (xids := host.gpus.xids) is not None:
        seen = proof.last_xid if proof else ""
        first_new = xids.index(seen) + 1 if seen in xids else 0
        report.xids = list(xids[first_new:])


def cards(target: Target) -> list[CardReport]:
    used = {card.pci_id for card in target.stack.gpus}
    return card_reports.cards(target.host, target.catalog, used, rehearsal=target.settings.rehearsal)


def missing_cards(host: HostFacts) -> Problem | None:
    """Return a problem if the host has fewer cards than when it was last proven."""
    proven = Counter(card.pci_id for card in host.record.current.stack.gpus) if host.record.current else Counter[str]()
    gone = proven - Counter(card.pci_id for card in host.gpus.devices)
    if not gone or not host.gpus.devices:
        return None
    message = f"Since its last proof, this host has lost {listed(f'{count} x {name}' for name, count in gone.items())}."
    fix = (
        "If nobody took a card out, check its power and its slot. `gpurig apply` goes on with the cards that are left."
    )
    return Problem(Code.GPU_LOST, message, fix, certain=False)


def what_is_due(host: HostFacts) -> list[str]:
    return [printable(str(each)) for each in updates.due(host, host.software.updates)]


def lost_cards(target: Target) -> Problem | None:
    host, used = target.host, {card.pci_id for card in target.stack.gpus}
    silent = [card.address for card in host.cards if card.pci_id in used and card.address not in host.gpus.answering]
    # Where NVML has been asked, the card's own report says this.
    if not silent or not host.record.proof or host.gpus.readings is not None or target.settings.rehearsal:
        return None
    return Problem(
        Code.GPU_LOST, f"The card at {listed(silent)} no longer answers.", "`gpurig doctor` looks for the cause."
    )


def end_of_support(stack: Stack, catalog: Catalog) -> Iterator[str]:
    """Name each driver and framework of which the catalog has newer versions, none of which runs on the card."""
    frameworks = sorted({(build.name, build.version) for env in stack.environments for build in env.frameworks})
    for card in filter(None, map(catalog.by_pci_id.get, dict.fromkeys(card.pci_id for card in stack.gpus))):
        if card.last_driver and (not stack.driver or stack.driver.branch == card.last_driver):
            yield f"{card.name}: driver {card.last_driver}"
        for name, version in frameworks:
            if _is_last(name, version, card, catalog):
                yield f"{card.name}: {name} {version}"


@cache
def _is_last(name: str, version: str, card: Gpu, catalog: Catalog) -> bool:
    builds = (
        build for build in catalog.on(usual_cpu([card])).builds if build.name == name and build.origin == "official"
    )
    problems = [
        rules.check_build_card(build, catalog.series[build.cuda], card)
        or rules.check_driver_cuda(card.last_driver and f"{card.last_driver}.999", catalog.series[build.cuda], build)
        for build in builds
        if not at_least(version, build.version) and build.cuda in catalog.series
    ]
    return bool(problems) and all(problem and problem.certain for problem in problems)
