"""A stack as people read it: one line a layer, with its reason."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from gpurig.stack import Layer, Stack, Toolchain
from gpurig.text import columns
from gpurig.versions import dotted


def stack_lines(stack: Stack) -> Iterator[str]:
    for card, count in Counter(stack.gpus).items():
        yield (
            f"{f'{count} x ' if count > 1 else ''}{card.name} ({card.pci_id}): "
            f"{card.architecture}, capability {dotted(card.capability)}, on {stack.os}"
        )
    rows = [_row("driver", stack.driver), *_toolchain_rows(stack.toolchain)]
    for env in stack.environments:
        rows += [[f"environment {env.name}", "", "", ""], _row("  python", env.python)]
        for build in env.frameworks:
            origin = build.via if build.origin == "official" else f"{build.via} ({build.origin})"
            rows.append([f"  {build.name}", f"{build.version}+{build.variant}", origin, build.reason])
        if env.toolchain != stack.toolchain:
            rows += _toolchain_rows(env.toolchain, "  ")
    yield from (f"  {line}" for line in columns(rows))
    yield from (f"  skipped {name}: {reason}" for name, reason in stack.skipped.items())
    yield from (f"  note: {note}" for note in stack.notes)


def _toolchain_rows(toolchain: Toolchain, indent: str = "") -> list[list[str]]:
    return [_row(indent + kind, layer) for kind, layer in msgspec.structs.asdict(toolchain).items()]


def _row(label: str, layer: Layer | None) -> list[str]:
    if layer is None:
        return [label, "-", "", "left alone"]
    return [label, f"{layer.branch} {layer.modules}" if layer.modules else layer.version, layer.via, layer.reason]
