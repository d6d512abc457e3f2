# shellcheck shell=sh
# Usage: clear-execstack.sh VENV
# Some old wheels wrongly mark a library as needing an executable stack, which new glibc refuses to load.
find "$1/lib" -type f -name '*.so*' -print0 | xargs -0r python3 -c '
import struct, sys
GNU_STACK, EXECUTE = 0x6474E551, 1
for path in sys.argv[1:]:
    with open(path, "r+b") as file:
        header = file.read(64)
        if header[:5] != b"\x7fELF\x02":
            continue
        table, size, count = struct.unpack_from("<Q14xHH", header, 32)
        for entry in range(table, table + size * count, size):
            file.seek(entry)
            kind, flags = struct.unpack("<II", file.read(8))
            if kind == GNU_STACK and flags & EXECUTE:
                file.seek(entry + 4)
                file.write(struct.pack("<I", flags & ~EXECUTE))
                print("cleared", path)
'
