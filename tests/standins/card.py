"""A GT 710 as far as its PCI header and chip id go, served to qemu's x-pci-proxy-dev. It computes nothing."""

import socket
import struct

CONFIG_WRITE, CONFIG_READ, BAR_READ, REPLY = 2, 3, 5, 1
UNANSWERED = (0, 6)
# Class 03 00, revision a1; the subsystem ids repeat the card's; interrupt pin A.
HEADER = {0x00: 0x128B10DE, 0x08: 0x030000A1, 0x2C: 0x128B10DE, 0x3C: 0x100}
# The bits that software can set: the command register, BARs of 16 and 128 MiB, and the interrupt line.
WRITABLE = {0x04: 0x7, 0x10: 0xFF000000, 0x14: 0xF8000000, 0x3C: 0xFF}
# The two registers in which a GK208B names itself.
CHIP = {0x000: 0xB060B0B1, 0xA00: 0x106B1000}


def serve(link):
    config = dict(HEADER)
    while len(header := link.recv(16, socket.MSG_WAITALL)) == 16:
        command, length = struct.unpack("<i4xQ", header)
        body, answer = link.recv(length, socket.MSG_WAITALL) if length else b"", 0
        if command in (CONFIG_READ, CONFIG_WRITE):
            address, value, width = struct.unpack_from("<IIi", body)
            word, shift = address & ~3, 8 * (address & 3)
            bits = (1 << 8 * width) - 1 << shift
            if command == CONFIG_WRITE:
                bits &= WRITABLE.get(word, 0)
                config[word] = config.get(word, 0) & ~bits | value << shift & bits
            else:
                answer = (config.get(word, 0) & bits) >> shift
        elif command == BAR_READ:
            answer = CHIP.get(struct.unpack_from("<Q", body)[0] - config.get(0x10, 0), 0)
        if command not in UNANSWERED:
            link.sendall(struct.pack("<i4xQQ", REPLY, 8, answer))
