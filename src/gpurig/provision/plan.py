"""A plan holds one host's steps, and what a person should know before they run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from gpurig.base.errors import Problem
from gpurig.base.text import size
from gpurig.model.record import Download
from gpurig.output import differences
from gpurig.output.describe import stack_lines
from gpurig.provision import verdict
from gpurig.provision.cleanup import Cleanup, prune
from gpurig.remote.step import CARDS
from gpurig.steps import Step, Target, installers
from gpurig.steps.role import Role

LONG = 12
# The headings of the roles whose own names would tell a reader little.
_LAYERS = {
    "base": "system",
    "gcc": "compilers",
    "build": "compilers",
    "python": "Python",
    "cuda": "CUDA",
    "cudnn": "cuDNN",
    "frameworks": "environments",
    "users": "for users",
}


@dataclass(frozen=True)
class Plan:
    target: Target
    roles: Sequence[Role]
    steps: Sequence[Step]
    is_removal: bool = False
    # The text of the lab's `before` and `after` scripts.
    hooks: Mapping[str, str] = field(default_factory=dict)
    cleanup: Cleanup = field(default_factory=Cleanup)
    # There is nothing to do, and the last proof still holds.
    is_settled: bool = False
    # What is wrong with the generation in use.
    damage: Problem | None = None
    # What happens to people's own files and venvs.
    notes: Sequence[str] = ()
    # Who is in the way right now.
    busy: str = ""
    # The host's kind and its profile's digest, under which the lock keeps this stack.
    lock_as: tuple[str, str] | None = None

    @property
    def files(self) -> list[Download]:
        """List the files that this host lacks, and those that any host of its kind needs beside system packages."""
        pinned = (file for files in self.target.outputs.pins.values() for file in files)
        files = dict.fromkeys([*(file for step in self.steps for file in step.downloads), *pinned])
        return [file for file in files if file.sha256 not in self.target.store.lab_files.paths]

    @property
    def changes(self) -> list[str]:
        names, cleanup = [step.name for step in self.steps], self.cleanup
        if cleanup.folders or cleanup.hollowed:
            names.append(prune(self.target, cleanup.folders, cleanup.hollowed).name)
        return names

    def lines(self) -> Iterator[str]:
        """Describe the plan for the person who is asked to confirm it."""
        target, changes = self.target, self.changes
        if not self.is_removal:
            yield from stack_lines(target.stack)
            if changes:
                yield from (f"  {line}" for line in self._differences())
        if changes:
            count = "1 step" if len(changes) == 1 else f"{len(changes)} steps"
            yield f"{count}, {size(_download_size(self.steps))} to download:"
        else:
            yield "Nothing to change."
        yield from self._step_lines()
        changes_driver = any(CARDS in step.disturbs for step in self.steps) and not target.host.system.in_container
        if not self.is_removal and (changes_driver or verdict.pending_reboot(target.host, target.stack)):
            then = "it is REBOOTED" if target.settings.reboot else "it stays pending until a reboot"
            yield f"If the driver cannot be loaded while the host runs, {then}."
        yield from self.notes
        if self.busy:
            yield self.busy
        if action := target.outputs.pending_manual_action:
            yield action.message

    def _differences(self) -> Iterator[str]:
        target, old, new = self.target, self.target.host.record.current, self.target.generation
        if old:
            moved = [*differences.of_layers(old.stack, new.stack), *differences.of_other_files(old, new)]
            yield from (f"changes {line}" for line in moved)
        before = installers.versions_in(target, old) if old else {}
        yield from differences.of_environments(before, installers.versions_in(target, new))

    def _step_lines(self) -> Iterator[str]:
        """Number the steps. Those of a long plan stand under their layers."""
        numbered = [f"{number:>2}. {change}" for number, change in enumerate(self.changes, 1)]
        if len(numbered) <= LONG or self.is_removal:
            yield from (f"  {line}" for line in numbered)
            return
        layers = list(map(_layer, self.steps))
        layers += ["clean-up"] * (len(numbered) - len(layers))
        for layer in dict.fromkeys(layers):
            yield f"  {layer}"
            yield from (f"    {line}" for line, its in zip(numbered, layers, strict=True) if its == layer)


def _layer(step: Step) -> str:
    # The steps of no role are those that withdraw environments.
    return _LAYERS.get(step.role, step.role) if step.role else "clean-up"


def _download_size(steps: Sequence[Step]) -> int:
    return sum(file.size for file in {file for step in steps for file in step.downloads})
