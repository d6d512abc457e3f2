"""This module knows the names of NVIDIA's whole machines, which people give in place of a card's."""

import re

from gpurig.base.codes import Code
from gpurig.base.errors import Problem

# What follows DGX or HGX, and the device ids of the cards that it was sold with. The first that matches counts.
_CARDS = {
    "spark|gb10": ("2e12",),
    "1p100|1p$": ("15f9",),
    "1v": ("1db1", "1db5"),
    "1$": ("15f9", "1db1", "1db5"),
    "2h?$": ("1db8",),
    "stationv100": ("1db7", "1db2"),
    "station$": ("1db7", "20b2", "31c3"),
    "(station)?a100(80|640)g": ("20b2",),
    "(station)?a100": ("20b0", "20b2"),
    "a800": ("20f3",),
    "h100": ("2330",),
    "h200": ("2335",),
    "h800": ("2324",),
    "h20": ("2329",),
    "gh200": ("2342", "2348"),
    "b200": ("2901",),
    "b300": ("3182",),
    "gb200": ("2941",),
    "gb300": ("31c2",),
    "stationgb300": ("31c3",),
}
_JETSON_WORDS = {"jetson", "tegra", "orin", "xavier", "agx"}


def pci_ids(words: tuple[str, ...]) -> list[str]:
    """Return the PCI ids of the cards in a DGX or HGX, given the words of its name. Any other name has none."""
    if words[:1] not in (("dgx",), ("hgx",)):
        return []
    model = "".join(words[1:])
    return next(([f"10de:{each}" for each in ids] for start, ids in _CARDS.items() if re.match(start, model)), [])


def is_jetson(words: tuple[str, ...]) -> bool:
    return not _JETSON_WORDS.isdisjoint(words)


def jetson() -> Problem:
    """Return the refusal of a Jetson."""
    return Problem(
        Code.UNSUPPORTED_OS,
        "gpurig does not support Jetson: its GPU is part of a Tegra chip, whose driver and CUDA come with JetPack.",
        "Install JetPack with NVIDIA's own tools, and use the frameworks' builds for that JetPack.",
    )
