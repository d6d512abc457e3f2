"""What a role is written with. See docs/architecture.md."""

from gpurig.scripts import script
from gpurig.steps.step import Step, Steps, shell
from gpurig.steps.target import Target

__all__ = ["Step", "Steps", "Target", "script", "shell"]
