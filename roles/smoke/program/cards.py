"""Matches the cards on the PCI bus to the devices that CUDA shows."""

import re
from typing import List, NamedTuple, Optional, Sequence

from .spec import Card


class Device(NamedTuple):
    address: str
    name: str
    capability: int
    selector: str  # The value of CUDA_VISIBLE_DEVICES that shows this device alone.


def match(cards: Sequence[Card], devices: Sequence[Device]) -> List[Optional[Device]]:
    """Each card's device. One device never vouches for two cards."""
    free = list(devices)
    matched: List[Optional[Device]] = [None] * len(cards)
    # Cards with an address choose first, so that a card without one cannot take their device.
    for index, card in sorted(enumerate(cards), key=lambda pair: not pair[1].address):
        device = next((device for device in free if _fits(card, device)), None)
        if device:
            free.remove(device)
            matched[index] = device
    return matched


def _fits(card: Card, device: Device) -> bool:
    if card.address:
        return _numbers(card.address) == _numbers(device.address)
    return card.capability == device.capability


def _numbers(address: str) -> List[int]:
    """Tools differ in letter case and in the width of the domain."""
    return [int(part, 16) for part in re.split("[:.]", address)]
