"""This module chooses an environment's framework builds and its Python, so that its packages can be their newest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from gpurig.base.errors import Problem, Refusal
from gpurig.base.text import listed
from gpurig.base.versions import newest_first, satisfies
from gpurig.catalog.records import Build, Offer
from gpurig.model.stack import Environment
from gpurig.solver import builds, djl, rules
from gpurig.solver.builds import BuildRank
from gpurig.solver.candidates import Candidates, Results
from gpurig.solver.packages import FrameworkRequest
from gpurig.solver.ranking import KEPT, ChangeRank, Rank, change_rank
from gpurig.solver.toolchain_needs import ToolchainNeeds
from gpurig.solver.wishes import Wishes


class ContentRank(Rank, frozen=True):
    # How far the GPU packages must step back beside it.
    package_age: int
    not_wished_for: bool
    build: BuildRank


class PythonRank(Rank, frozen=True):
    package_age: int
    # A host keeps its Python even so.
    too_new_to_compile: bool
    change: ChangeRank
    age: tuple[int, ...]


@dataclass(frozen=True)
class ContentSearch:
    wishes: Wishes
    # The profile's top-level `cuda`: a build for the same CUDA is preferred.
    host_cuda: str = "auto"
    previous: Environment | None = None

    def choose_builds(self) -> tuple[tuple[Build, ...], list[str]]:
        """Return one build for each framework, and the reason for each."""
        requests = self.wishes.frameworks
        for package in self.wishes.gpu_packages:
            package.refuse_if_unfit()
        if len(requests) != 1:
            groups = product(*map(self.all_fitting, requests))
            together = Candidates(groups, lambda group: self._check_together(requests, group), listed)
            chosen = together.first(rules.not_in_catalog(listed(requests)))
            return chosen, ["runs here beside the others"] * len(chosen)
        [request] = requests
        if not request.by_address:
            builds.refuse_if_none_has_code(self.wishes.inputs, self.wishes.spec, request.name)
        ranked = self._ranked_builds(request)
        candidates = Candidates(ranked, lambda build: self._check_build(request, build))
        build = candidates.first(request.unknown(self.wishes.inputs.catalog, self.wishes.inputs.arch))
        return (build,), [self._build_reason(request, build, ranked, candidates.last_rejection)]

    def all_fitting(self, request: FrameworkRequest) -> list[Build]:
        """Return the builds of one framework that fit, the best first. Raise Refusal if there is none."""
        candidates = Candidates(self._ranked_builds(request), lambda build: self._check_build(request, build))
        if found := list(candidates):
            return found
        raise candidates.refusal(request.unknown(self.wishes.inputs.catalog, self.wishes.inputs.arch))

    def pythons(self, requests: Sequence[FrameworkRequest], group: Sequence[Build]) -> Candidates[Offer]:
        """Return the Pythons for these builds, the best first."""
        wishes = self.wishes
        previous = self.previous.python if self.previous else None
        offers = [offer for offer in wishes.inputs.offers("python") if wishes.admits_python(offer.version)]

        def rank(offer: Offer) -> PythonRank:
            change = change_rank(offer, previous)
            return PythonRank(
                package_age=self._package_age(group, offer.version),
                too_new_to_compile=change.not_previous and self._is_too_new_to_compile(group, offer.version),
                change=change,
                age=newest_first(offer.version),
            )

        def check(offer: Offer) -> Results:
            for request, build in zip(requests, group, strict=True):
                yield rules.check_build_python(build, offer.version, companions=bool(request.companions))
            yield rules.first_problem(each.check_beside(group, offer.version) for each in wishes.gpu_packages)
            yield rules.check_source(wishes.inputs.sources, offer.via, f"Python {offer.version}")

        return Candidates(sorted(offers, key=rank), check)

    def choose_python(self, requests: Sequence[FrameworkRequest], group: Sequence[Build]) -> Offer:
        return self.pythons(requests, group).first(rules.not_in_catalog(f"Python {self.wishes.spec.python}"))

    def check_djl(self, build: Build) -> Results:
        yield from builds.check(self.wishes.inputs, self.wishes.driver, build)
        yield from self._check_together([], [djl.native_build(build)])

    def _ranked_builds(self, request: FrameworkRequest) -> list[Build]:
        build_rank, wished = self._build_ranking(), self.wishes.spec.contents.cuda

        def rank(build: Build) -> ContentRank:
            own = build_rank(build)
            return ContentRank(
                package_age=self._package_age([build]) if own.not_previous else 0,
                not_wished_for=bool(wished) and not satisfies(build.cuda, wished),
                build=own,
            )

        return sorted(builds.allowed(self.wishes.inputs, self.wishes.spec, request), key=rank)

    def _package_age(self, group: Sequence[Build], python: str | None = None) -> int:
        return sum(package.age(group, python) for package in self.wishes.gpu_packages)

    def _is_too_new_to_compile(self, group: Sequence[Build], python: str) -> bool:
        """Tell whether a build's compiler refuses this Python, as torch.compile in torch 2.3 refuses 3.12."""
        return any(
            satisfies(build.version, series) and not satisfies(python, f"<={newest}")
            for framework in self.wishes.inputs.catalog.frameworks
            for build in group
            if build.name == framework.name
            for series, newest in framework.compiles_until.items()
        )

    def _build_ranking(self) -> Callable[[Build], BuildRank]:
        return builds.ranking(self.wishes.inputs, self.wishes.driver, self._preferred_cuda, self.previous)

    @property
    def _preferred_cuda(self) -> str:
        return self.host_cuda if self.wishes.spec.cuda == "auto" else self.wishes.spec.cuda

    def _check_build(self, request: FrameworkRequest, build: Build) -> Results:
        inputs = self.wishes.inputs
        # This comes first, so that a refusal speaks of a build that the packages could use.
        yield rules.first_problem(package.check_beside([build]) for package in self.wishes.gpu_packages)
        for problem in builds.check(inputs, self.wishes.driver, build):
            is_waived = problem and not problem.certain and "untested" in self.wishes.spec.allow
            yield None if is_waived else problem
        yield None if request.by_address else rules.check_source(inputs.sources, build.via, build)
        yield from self._check_together([request], [build])

    def _check_together(self, requests: Sequence[FrameworkRequest], group: Sequence[Build]) -> Results:
        """Check that the builds can share their libraries, a Python and a toolchain."""
        yield rules.first_problem(rules.check_shared_libraries(*pair) for pair in combinations(group, 2))
        needs = ToolchainNeeds(self.wishes, group, self.previous)
        required_cuda = needs.required_cuda
        if required_cuda and (problem := rules.check_build_cuda_setting(group[0], self.wishes.spec.cuda)):
            yield problem
        try:
            self.choose_python(requests, group[: len(requests)])
            yield None
            if required_cuda or any(build.runtime == "host" for build in group):
                needs.search.best()
        except Refusal as refusal:
            yield refusal.problems[0]

    def _build_reason(
        self, request: FrameworkRequest, build: Build, ranked: Sequence[Build], rejection: Problem | None
    ) -> str:
        """Say why the build was chosen. It is called the newest only among builds of which that is true."""
        rank, wishes = self._build_ranking(), self.wishes
        own, fits = rank(build), f"fits this host ({wishes.inputs.sm_names})"
        if not own.not_previous:
            return KEPT
        if request.by_address:
            return "named in the profile"
        if choosers := [each for package in wishes.gpu_packages if (each := package.choosing(build))]:
            return f"goes with {listed(choosers)}, and {fits}"
        if wishes.findings and wishes.findings.versions:
            return f"the newest that the packages accept and that {fits}"
        if wishes.spec.contents.cuda and satisfies(build.cuda, wishes.spec.contents.cuda):
            return f"is for CUDA {wishes.spec.contents.cuda}, as the project wishes, and {fits}"
        untried = map(rank, ranked[ranked.index(build) + 1 :])
        newer = [other for other in untried if other.age < own.age]
        words = ["the newest"]
        if any(other.other_cuda_major == own.other_cuda_major for other in newer):
            words.append("verified")
        if not {"community", "source"} & set(wishes.spec.allow):
            words.append("official")
        words.append("build")
        if request.limits or request.variants or request.companions:
            words.append(f"of {request}")
        if any(other.other_cuda_major != own.other_cuda_major for other in newer):
            words.append(f"for `cuda: {self._preferred_cuda}`")
        reason = f"{' '.join(words)} that {fits}"
        return f"{reason}. {rejection.message.rstrip('.')}" if rejection else reason
