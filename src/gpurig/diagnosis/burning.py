"""Burn one host's cards, and judge their speeds against their peaks and against the fleet's equal cards."""

import statistics
from collections.abc import Iterator, Sequence
from datetime import datetime, timezone
from typing import Any

import msgspec

from gpurig.base.codes import Code
from gpurig.base.errors import Problem
from gpurig.base.text import printable
from gpurig.config.lab import Lab
from gpurig.config.settings import Settings
from gpurig.diagnosis.examine import cards_in_use
from gpurig.model import card_health
from gpurig.model.burn import Burn, Sample, Speed
from gpurig.model.card_health import WARNING, Finding
from gpurig.model.checks import Result, read_checks
from gpurig.model.record import TIME
from gpurig.model.report import CardReport, Health, Report, Status
from gpurig.provision import audit, card_reports, verdict
from gpurig.remote import jobs, smoke
from gpurig.remote.connection import Connection
from gpurig.remote.reading import survey_host

# The FP32 lanes of a multiprocessor, from this capability on.
_LANES = {30: 192, 50: 128, 60: 64, 61: 128, 70: 64, 86: 128}
# The gigabytes a second of one PCIe lane, by its generation.
_PCIE_LANE = {1: 0.25, 2: 0.5, 3: 0.985, 4: 1.969, 5: 3.938, 6: 7.563}
# A sound card reaches well over these shares of its peak, and of what equal cards reach.
_LEAST_OF_PEAK = {"compute": 0.4, "memory": 0.5, "host copy": 0.3}
_LEAST_OF_EQUALS = {"compute": 0.85, "memory": 0.85, "host copy": 0.6}
_REASONS = {
    card_health.POWER_CAP: "its power limit",
    card_health.SLOWDOWN: "its hardware",
    card_health.DRIVER_THERMAL | card_health.THERMAL: "heat",
    card_health.POWER_BRAKE: "the power brake",
}


class _Figures(msgspec.Struct):
    """This is what the smoke program measured on one card."""

    multiprocessors: int
    clock_khz: int
    memory_clock_khz: int
    bus_bits: int
    seconds: float
    tested_bytes: int
    rates: dict[str, float]
    samples: list[Sample]
    throttle_reasons: int
    before: dict[str, Any]
    after: dict[str, Any]


class _Answer(msgspec.Struct):
    figures: dict[str, _Figures] = {}


def burn(lab: Lab, connection: Connection, settings: Settings, seconds: int, report: Report) -> None:
    """Fill a host's report, apart from the comparison of its speeds."""
    host = survey_host(connection, settings)
    if host.installed.has_other_run:
        raise jobs.another_run()
    gpus = cards_in_use(lab, host, settings)
    used, cards = {gpu.pci_id for gpu in gpus}, smoke.cards(gpus, host)
    report.cards = card_reports.cards(host, lab.catalog, used, rehearsal=settings.rehearsal)
    if not report.cards or settings.rehearsal:
        message = "This host has no working card that the catalog knows, so nothing was burned."
        report.stop([Problem(Code.NOT_RUN, message, "`gpurig doctor` looks at its cards.", certain=False)])
        return
    spec = smoke.Spec(cards, tmp=settings.tmp if host.record.current else "/var/tmp", burn_seconds=seconds)
    last_line = printable(connection.attempt(smoke.command(spec), timeout=seconds + 900)[1]).rpartition("\n")[2]
    checks = read_checks("burn", last_line)
    verdict.conclude(report, checks, len(cards), rehearsal=False, waiting=None)
    figures = msgspec.json.decode(last_line, type=_Answer).figures if checks[0].name != "burn" else {}
    # The load may have brought out memory errors and Xids.
    report.cards = card_reports.cards(survey_host(connection, settings), lab.catalog, used, rehearsal=False)
    by_address = {card.address: card for card in report.cards}
    for wanted, check in zip(cards, checks, strict=False):
        if card := by_address.get(wanted.address):
            if wanted.address in figures:
                _add_figures(card, wanted.capability, figures[wanted.address])
            # A failure before any work says more of the driver than of the card.
            if check.result == Result.FAILED and (card.burn or check.code in (Code.CARD_HOT, Code.GPU_LOST)):
                card.health = Health.BAD
    card_reports.fail_if_bad(report)
    if report.status == Status.FAILED and host.record.current:
        audit.withdraw_proof(connection)
    if report.status == Status.PROVEN:
        report.proven_at = datetime.now(timezone.utc).strftime(TIME)


def _add_figures(card: CardReport, capability: int, figures: _Figures) -> None:
    lanes = _LANES[max(each for each in _LANES if each <= capability)]
    link = figures.after
    peaks = {
        "compute": figures.multiprocessors * lanes * 2 * figures.clock_khz / 1e6,
        "memory": 2 * figures.memory_clock_khz * figures.bus_bits / 8 / 1e6,
        "copy": _PCIE_LANE.get(link.get("pcie_max_generation") or 0, 0) * (link.get("pcie_max_width") or 0),
    }
    speeds = []
    for key, name, unit in (
        ("compute", "compute", "GFLOP/s"),
        ("memory", "memory", "GB/s"),
        ("copy", "host copy", "GB/s"),
    ):
        if key in figures.rates:
            measured = figures.rates[key] / 1e9
            speeds.append(
                Speed(name, unit, round(measured, 1), round(measured / peaks[key], 3) if peaks[key] else None)
            )
    slowed_by = [words for bits, words in _REASONS.items() if figures.throttle_reasons & bits]
    card.burn = Burn(round(figures.seconds, 1), figures.tested_bytes, speeds, figures.samples, slowed_by)
    # What showed under the load counts, even if the card has calmed down since.
    replays = (figures.after.get("pcie_replays") or 0) - (figures.before.get("pcie_replays") or 0)
    during = {"throttle_reasons": figures.throttle_reasons & ~card_health.IDLE, "pcie_replays": replays}
    _add_findings(card, card_health.judge(during))


def _add_findings(card: CardReport, findings: Sequence[Finding]) -> None:
    known = {(problem.code, problem.certain) for problem in card.problems}
    new = [each for each in card_reports.problems(card, findings) if (each.code, each.certain) not in known]
    card.problems += new
    if new and card.health is not Health.BAD:
        card.health = Health.BAD if any(each.certain for each in new) else Health.WARNING


def compare(reports: Sequence[Report]) -> None:
    """Compare each card with its peak and with the others of its model. A slow one leaves its host pending."""
    burns = [(card, card.burn) for report in reports for card in report.cards if card.burn]
    for card, own in burns:
        others = [each for other, each in burns if other is not card and _model(other) == _model(card)]
        for speed in own.speeds:
            if theirs := [each.measured for other in others for each in other.speeds if each.name == speed.name]:
                speed.share_of_equals = round(speed.measured / (statistics.median(theirs) or 1), 3)
        _add_findings(card, list(_slowness(own)))
    for report in reports:
        if slow := [each for card in report.cards for each in card.problems if each.code == Code.CARD_SLOW]:
            report.stop(slow)


def _model(card: CardReport) -> tuple[object, ...]:
    """Return what makes cards equal. One that the admin has given a lower power limit is meant to be slower."""
    return card.name, card.readings.get("name"), card.readings.get("power_limit_watts")


def _slowness(burn: Burn) -> Iterator[Finding]:
    fix = "Check its cooling, its power and its PCIe slot, and burn it again."
    for speed in burn.speeds:
        # A small card such as the T4 is designed to stay far below its peak.
        is_capped = speed.name == "compute" and burn.slowed_by == [_REASONS[card_health.POWER_CAP]]
        if speed.share_of_peak is not None and speed.share_of_peak < _LEAST_OF_PEAK[speed.name] and not is_capped:
            yield Finding(
                WARNING, "card-slow", f"reached {speed.share_of_peak:.0%} of its peak {speed.name} speed", fix
            )
        elif speed.share_of_equals is not None and speed.share_of_equals < _LEAST_OF_EQUALS[speed.name]:
            message = f"reached {speed.share_of_equals:.0%} of the {speed.name} speed of equal cards"
            yield Finding(WARNING, "card-slow", message, fix)
