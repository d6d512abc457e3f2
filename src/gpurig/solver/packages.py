"""Sort an environment's packages into frameworks, which the solver chooses, and everything else."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gpurig.catalog import Catalog
from gpurig.catalog.records import Build, Framework
from gpurig.errors import InputError, did_you_mean
from gpurig.text import listed
from gpurig.versions import at_least, shorten

if TYPE_CHECKING:
    from packaging.requirements import Requirement


@dataclass
class FrameworkWish:
    name: str
    texts: list[str] = field(default_factory=list)
    variants: set[str] = field(default_factory=set)
    extras: set[str] = field(default_factory=set)
    companions: set[str] = field(default_factory=set)
    # By package: the framework itself, or a companion.
    limits: list[tuple[str, "Requirement"]] = field(default_factory=list)

    def __str__(self) -> str:
        return " with ".join(self.texts)

    def builds(self, catalog: Catalog) -> list[Build]:
        builds = [self._at_pinned_release(build) for build in catalog.builds if build.name == self.name]
        return [build for build in builds if self.variants <= {build.variant} and self._admits(build)]

    def _admits(self, build: Build) -> bool:
        versions = {self.name: build.version, **build.companions}
        return self.companions <= versions.keys() and all(
            requirement.specifier.contains(f"{versions[name]}+{build.variant}") for name, requirement in self.limits
        )

    def _at_pinned_release(self, build: Build) -> Build:
        pins = [s.version for name, r in self.limits for s in r.specifier if s.operator == "==" and name == self.name]
        for pin in pins:
            release = shorten(f"{pin.split('+')[0]}.0", 3)
            is_covered = build.since and re.fullmatch(r"[\d.]+", release) and at_least(release, build.since)
            if is_covered and not at_least(release, build.version):
                doubt = f"taken to be built like {build.version}"
                return replace(build, version=release, verified=False, unverified=(*build.unverified, doubt))
        return build


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def package_name(requirement: str) -> str:
    return canonical(re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0])


def framework_of(name: str, catalog: Catalog) -> Framework | None:
    return next((f for f in catalog.frameworks if name in (f.name, *f.aliases, *f.companions)), None)


def split(packages: Sequence[str], catalog: Catalog) -> tuple[list[FrameworkWish], list[str]]:
    wishes: dict[str, FrameworkWish] = {}
    others = []
    for text in packages:
        name = package_name(text)
        framework = framework_of(name, catalog)
        if framework is None:
            others.append(text)
            continue
        wish = wishes.setdefault(framework.name, FrameworkWish(framework.name))
        wish.texts.append(text)
        wish.variants |= {framework.aliases.get(name, "")} - {""}
        if name in framework.companions:
            wish.companions.add(name)
        if canonical(text) != name:
            _add_limits(wish, framework, name, text)
    return list(wishes.values()), others


def frameworks_only(packages: Sequence[str], catalog: Catalog) -> list[FrameworkWish]:
    wishes, others = split(packages, catalog)
    if others:
        known = [framework.name for framework in catalog.frameworks]
        raise InputError(
            f"{others[0]!r} is not a framework in the catalog.",
            f"{did_you_mean(package_name(others[0]), known)}Use {listed(known, 'or')}.",
        )
    return wishes


def _add_limits(wish: FrameworkWish, framework: Framework, name: str, text: str) -> None:
    from packaging.requirements import Requirement

    requirement = Requirement(text)
    if requirement.url or requirement.marker:
        raise InputError(
            f"{name}: a framework's build is chosen for the card, so it takes no URL or marker.",
            "Give a version or range. Describe a build of your own in the lab's catalog.yaml.",
        )
    wish.limits.append((name if name in framework.companions else framework.name, requirement))
    for extra in map(canonical, requirement.extras):
        if variant := framework.aliases.get(f"{name}[{extra}]"):
            wish.variants.add(variant)
        elif not re.search("cuda|cudnn|ctk", extra):
            wish.extras.add(extra)
