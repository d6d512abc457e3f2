"""Take away what is no longer wanted. Only what the record says gpurig created is ever touched."""

from collections.abc import Collection, Sequence
from types import ModuleType

from gpurig.record import Record
from gpurig.steps import Step, Steps, Target, jobs, script, shell
from gpurig.steps.step import EVERYTHING


def stale_prefixes(record: Record) -> list[str]:
    """Those that neither the current generation nor the one before it uses. Installers serve them all."""
    generations = filter(None, [record.current, record.previous, record.unfinished])
    kept = {prefix for generation in generations for prefix in generation.prefixes}
    return [prefix for prefix in record.made("prefix") if prefix not in kept and prefix.split("/")[-2] != "tools"]


def prune(prefixes: Sequence[str]) -> Step:
    names = " ".join("/".join(prefix.split("/")[-2:]) for prefix in prefixes)
    return shell(f"delete {names}", script(__file__, "remove-prefixes.sh", *prefixes), disturbs=prefixes)


def unlink(target: Target, keep: Collection[str], after_checks: str | None = EVERYTHING) -> Steps:
    ours = set(target.host.record.made("prefix"))
    for link, folder in sorted(target.host.links.items()):
        name = link.removeprefix(f"{target.settings.prefix}/envs/")
        if folder in ours and name != link and name not in keep:
            command = script(__file__, "unlink.sh", target.settings.prefix, name)
            yield shell(f"withdraw environment {name}", command, after_checks=after_checks, disturbs=[link, folder])


def clear_cache(target: Target) -> Step:
    return shell("clear the cache", script(jobs.__file__, "clear-cache.sh", target.settings.cache))


def removal(target: Target, roles: Sequence[ModuleType]) -> Steps:
    host, settings = target.host, target.settings
    yield from unlink(target, keep=(), after_checks=None)
    yield from target.remove_files(f"delete gpurig's files: {' '.join(sorted(host.files))}", sorted(host.files))
    for role in reversed(roles):
        yield from role.undo(target) if hasattr(role, "undo") else ()
    if prefixes := host.record.made("prefix"):
        yield prune(prefixes)
    yield clear_cache(target)
    yield shell("delete the record", script(__file__, "forget.sh", settings.prefix, settings.cache))
