"""This module lists the drivers that fit a host, and says why one was chosen."""

from collections.abc import Sequence
from itertools import combinations

from msgspec.structs import replace

from gpurig.base.codes import Code
from gpurig.base.errors import Problem, Refusal
from gpurig.base.text import listed
from gpurig.base.versions import major, newest_first, satisfies
from gpurig.catalog.records import Offer
from gpurig.config.profiles import Profile
from gpurig.solver import rules
from gpurig.solver.candidates import Candidates, Results
from gpurig.solver.inputs import SolverInput
from gpurig.solver.ranking import KEPT, ChangeRank, Rank, change_rank, source_rank

# From this branch on, NVIDIA recommends the open kernel modules for the cards that can use them.
OPEN_BY_DEFAULT = 560


class DriverRank(Rank, frozen=True):
    change: ChangeRank
    source: int
    # Among NVIDIA's many branches, one that still gets fixes is better.
    unmaintained: bool
    unverified: bool
    age: tuple[int, ...]
    unusual_modules: bool


def fitting(inputs: SolverInput, profile: Profile) -> list[Offer]:
    """Return the drivers that serve every card, best first. Raise Refusal if there is none."""
    for one, other in combinations(inputs.distinct_cards, 2):
        if problem := rules.check_shared_driver(inputs.catalog, one, other):
            raise Refusal(problem)
    offers = sorted(_requested(inputs, profile), key=lambda offer: _rank(inputs, offer))
    candidates = Candidates(offers, lambda offer: check(inputs, offer))
    if found := list(candidates):
        return found
    problem = candidates.refusal(_none_offered(inputs, profile)).problems[0]
    if inputs.system and not any(offer.via in ("installed", "manual") for offer in offers):
        branches = sorted({major(offer.version) for offer in inputs.offers("driver")})
        if branches:
            offered = f"{inputs.system_name} has drivers {listed(branches)}."
            problem = replace(problem, evidence=(offered, *problem.evidence))
    raise Refusal(problem)


def check(inputs: SolverInput, offer: Offer) -> Results:
    """Apply each rule that concerns the driver alone."""
    if offer.via == "installed" and inputs.driver_works:
        return
    cards = inputs.distinct_cards
    yield rules.check_each_card(cards, lambda card: rules.check_driver_card(inputs.catalog, offer.version, card))
    yield rules.check_driver_modules(inputs.catalog, offer.version, offer.modules)
    yield rules.check_each_card(cards, lambda card: rules.check_modules_card(offer.modules, card))
    yield rules.check_driver_kernel(offer, inputs.kernel)
    yield rules.check_source(inputs.sources, offer.via, f"Driver {offer.version} for {inputs.system_name}")


def reason(inputs: SolverInput, profile: Profile, offer: Offer, ranked: Sequence[Offer]) -> str:
    """Say why this driver was chosen from those that `fitting` returned."""
    if offer.via == "installed":
        return KEPT
    if offer.via == "manual":
        return f"gpurig installs no driver on {inputs.system_name}: install this branch first"
    if profile.driver != "auto":
        return f"asked for ({profile.driver})"
    for card in inputs.cards:
        if card.last_driver == offer.branch:
            return f"the last branch for {card.architecture}"
    system = inputs.system_name
    # Those ranked above it were tried, and did not fit the rest of the profile.
    untried = [other for other in ranked[ranked.index(offer) + 1 :] if other.via == "distribution"]
    if offer.via == "distribution":
        passed_over = [other for other in untried if major(other.version) > major(offer.version)]
        if not passed_over:
            return f"the newest in {system} that fits"
        if not offer.fallback and offer.verified and all(other.fallback or not other.verified for other in passed_over):
            return f"the newest in {system} that fits, except for last resorts and unverified packages"
        return KEPT if _is_previous(inputs, offer) else f"fits, and the newer drivers in {system} are less certain"
    if untried and not offer.fallback and all(other.fallback for other in untried):
        note = f" ({untried[0].note})" if untried[0].note else ""
        why = f"the drivers in {system} that fit the cards are a last resort{note}"
    elif untried:
        return KEPT
    elif "distribution" not in inputs.sources:
        why = "`sources` leaves out the distribution"
    elif any(other.via == "distribution" for other in ranked):
        why = f"no driver in {system} fits the rest of the profile"
    else:
        why = f"no driver in {system} fits"
    return f"{why}, so it comes from NVIDIA's repository"


def _is_previous(inputs: SolverInput, offer: Offer) -> bool:
    return not _rank(inputs, offer).change.not_previous


def _requested(inputs: SolverInput, profile: Profile) -> list[Offer]:
    """Return the offers that match the profile. One that names no modules stands for both kinds."""
    offers = []
    own = [offer for offer in inputs.offers("driver") if offer.via == "installed"]
    is_kept = own and inputs.keeps_driver and profile.driver == "auto"
    for offer in own if is_kept else inputs.offers("driver"):
        if offer.modules:
            offers.append(offer)
        else:
            offers += [replace(offer, modules="proprietary"), replace(offer, modules="open")]
    return [o for o in offers if satisfies(o.version, profile.driver) and profile.modules in ("auto", o.modules)]


def _rank(inputs: SolverInput, offer: Offer) -> DriverRank:
    previous = inputs.previous.driver if inputs.previous else None
    recommended = "open" if major(offer.version) >= OPEN_BY_DEFAULT else "proprietary"
    usual_modules = previous.modules if previous else recommended
    branch = inputs.catalog.branch(offer.version)
    return DriverRank(
        change=change_rank(offer, previous),
        source=source_rank(offer.via),
        unmaintained=offer.via in ("nvidia", "manual") and not (branch and branch.maintained),
        unverified=not offer.verified,
        age=newest_first(offer.branch),
        unusual_modules=offer.modules != usual_modules,
    )


def _none_offered(inputs: SolverInput, profile: Profile) -> Problem:
    """Say that no package matches the profile, unless such a driver could not have worked anyway."""
    modules = None if profile.modules == "auto" else profile.modules
    branches = [branch for branch in inputs.catalog.drivers if satisfies(branch.newest, profile.driver)]
    if not branches:
        return rules.not_in_catalog(f"a package of driver {profile.driver} for {inputs.system_name}")
    imagined = [Offer(kind="driver", version=b.branch, via="installed", modules=modules) for b in reversed(branches)]
    candidates = Candidates(imagined, lambda offer: check(inputs, offer), lambda offer: f"branch {offer.branch}")
    if not inputs.offers("driver") and (fit := next(iter(candidates), None)):
        return Problem(
            Code.NO_PACKAGE,
            f"The catalog has no driver packages for {inputs.system_name}.",
            f"Install a driver yourself, such as branch {fit.branch}, and gpurig keeps it.",
        )
    with_modules = f" with {modules} modules" if modules else ""
    missing = Problem(
        Code.NO_PACKAGE,
        f"{inputs.system_name} has no package of driver {profile.driver}{with_modules}.",
        "Set `driver` to a branch that this distribution has, or to auto.",
    )
    return missing if any(candidates) else candidates.refusal(missing).problems[0]
