"""This module writes the support page from the catalog. Run it to rewrite docs/support.md."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from gpurig.base.errors import Refusal
from gpurig.base.versions import dotted, parts, shorten
from gpurig.catalog import Catalog, load
from gpurig.catalog.records import Gpu, System
from gpurig.config.profiles.schema import EnvironmentSpec, Profile
from gpurig.model.architecture import Architecture
from gpurig.model.kinds import Kind
from gpurig.solver import SolverInput, cards
from gpurig.solver.cards import most_typical_last
from gpurig.solver.rules import check_toolkit_glibc
from gpurig.solver.search import search

_PAGE = """\
# Supported cards and distributions

`python -m gpurig.upkeep.support` writes this page from the catalog. The tables show what fits together, not what
has been run on a card. For one card on one distribution, ask `gpurig plan`.

## By compute capability

The last driver branch, the newest CUDA and cuDNN with code for the cards, and the newest official build of each
framework that gpurig would choose for them. A distribution's drivers or glibc may hold a host to older ones.
A dash means that the catalog can vouch for none.

{cards}

## By distribution

What gpurig can install on x86_64, by source, leaving out toolkits that do not compile against the distribution's
glibc. [Arm hosts](arm.md#what-differs) have fewer routes.
`a to b` is every version in the catalog from a to b; `*` marks libraries without nvcc.

{systems}

## How each route was tested

**Real**: installed from the real archive on a sandbox host. **Stand-in**: real apt or dnf, against packages made to
look like the real ones, on a Debian root with that distribution's os-release. **Documents**: never run. A label holds
for the versions beside it; `plan` says so when it chooses a route that is not real. Proxmox's toolkits are
Debian's, and have Debian's labels.

{routes}

cuDNN wheels, and conda-forge's toolkits, compilers and Pythons, are the same on every distribution. Their routes have
run for real on Debian, each with a few of its versions.
"""
_LABELS = {"real": "Real", "stand-in": "Stand-in", "documents": "Documents"}


def page(catalog: Catalog) -> str:
    cards = {(gpu.capability, gpu.architecture): gpu for gpu in _latest_driver_last(most_typical_last(catalog))}
    frameworks = [framework.name for framework in catalog.frameworks]
    return _PAGE.format(
        cards=_table(
            ["Capability", "Architecture", "Last driver", "CUDA", "cuDNN", *frameworks],
            (_card_row(catalog, cards[key]) for key in sorted(cards)),
        ),
        routes=_table(["Distribution", "Route", *_LABELS.values()], _routes(catalog)),
        systems=_table(
            ["Distribution", "Driver branches", "CUDA toolkits"],
            ([s.id, _offered(catalog, s, "driver"), _offered(catalog, s, "cuda")] for s in catalog.systems),
        ),
    )


def _latest_driver_last(gpus: Iterable[Gpu]) -> list[Gpu]:
    """Sort the cards by their last driver branch, since some lose support before the rest of their kind."""
    return sorted(gpus, key=lambda gpu: parts(gpu.last_driver or "9999"))


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cell or '-' for cell in row)} |" for row in [head, ["---"] * len(head), *rows])


def _card_row(catalog: Catalog, gpu: Gpu) -> list[str]:
    toolkits = {cuda.version for cuda in catalog.cuda if cuda.targets(gpu.capability)}
    cudnns = [c.version for c in catalog.cudnn if c.min_capability <= gpu.capability and toolkits.intersection(c.cuda)]
    return [
        dotted(gpu.capability),
        gpu.architecture,
        gpu.last_driver or "current",
        *(shorten(max(found, key=parts, default=""), 2) for found in (toolkits, cudnns)),
        *(_newest_build(catalog, gpu, framework.name) for framework in catalog.frameworks),
    ]


def _newest_build(catalog: Catalog, gpu: Gpu, framework: str) -> str:
    # With the driver left alone, no distribution's choice of drivers limits the answer.
    profile = Profile(driver="none", environments={framework: EnvironmentSpec(packages=(framework,))})
    with suppress(Refusal):
        build = search(SolverInput(catalog, (gpu,), arch=cards.usual_cpu([gpu])), profile).environments[0].frameworks[0]
        return f"{build.version}+{build.variant}"
    return ""


def _offered(catalog: Catalog, system: System, kind: Kind) -> str:
    known = [each.branch for each in catalog.drivers] if kind == "driver" else list(catalog.series)
    by_source: dict[str, set[str]] = {}
    for offer in SolverInput(catalog, (), system).offers(kind):
        if kind == "cuda" and offer.nvcc:
            cuda = catalog.series[offer.version]
            if check_toolkit_glibc(cuda, system.glibc, system_headers=offer.system_headers):
                continue
        version = offer.branch if kind == "driver" else offer.version
        by_source.setdefault(offer.via + ("" if offer.nvcc else "\\*"), set()).add(version)
    return "<br>".join(f"{source}: {_ranges(found, known)}" for source, found in by_source.items())


def _routes(catalog: Catalog) -> Iterator[list[str]]:
    """Yield a row for each route, with its versions under the best label that any of their offers has."""
    routes: dict[tuple[str, str], dict[str, str]] = {}
    for offer in sorted(catalog.on(Architecture.X86_64).offers, key=lambda offer: list(_LABELS).index(offer.tested)):
        if offer.kind in ("driver", "cuda", "cudnn") and offer.via in ("distribution", "nvidia"):
            version = offer.branch if offer.kind == "driver" else shorten(offer.version, 2)
            for system in offer.systems or ["any"]:
                routes.setdefault((system, f"{offer.kind} from {offer.via}"), {}).setdefault(version, offer.tested)
    for derived in (each for each in catalog.systems if each.based_on):
        for offer in SolverInput(catalog, (), derived).offers("driver"):
            routes.setdefault((derived.id, f"driver from {offer.via}"), {}).setdefault(offer.branch, offer.tested)
    order = [*(system.id for system in catalog.systems), "any"]
    for (system, route), labels in sorted(routes.items(), key=lambda item: (order.index(item[0][0]), item[0][1])):
        by_label = ({version for version in labels if labels[version] == label} for label in _LABELS)
        yield [system, route, *(_ranges(versions, list(labels)) for versions in by_label)]


def _ranges(found: set[str], known: list[str]) -> str:
    """List the versions, with three or more neighbours in `known` written as `a to b`."""
    runs = [list(run) for present, run in groupby(sorted(known, key=parts), found.__contains__) if present]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)


if __name__ == "__main__":
    Path("docs/support.md").write_text(page(load()))
