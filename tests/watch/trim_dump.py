"""Usage: trim_dump.py DUMP KERNEL OUTPUT

Makes a GPU core dump small enough to keep in tests/watch/looks. It keeps the tables that lead to each warp's
first thread and the cubins that name KERNEL, and empties every other section.
"""

import struct
import sys
from pathlib import Path

SECTION = struct.Struct("<IIQQQQIIQQ")
CUBIN, CALLS, GRIDS, BLOCKS, WARPS, LANES = (0x80000000 + kind for kind in (7, 8, 12, 13, 14, 15))

dump = Path(sys.argv[1]).read_bytes()
(table,) = struct.unpack_from("<Q", dump, 0x28)
(count,) = struct.unpack_from("<H", dump, 0x3C)
trimmed = bytearray(dump[:64])
headers = b""
for index in range(count):
    name, kind, flags, address, offset, size, *rest = SECTION.unpack_from(dump, table + index * SECTION.size)
    content = dump[offset : offset + size]
    is_table = kind in (GRIDS, BLOCKS, WARPS, LANES) or (kind == CALLS and rest[1] == 0)
    if not is_table and not (kind == CUBIN and sys.argv[2].encode() in content):
        content = b""
    headers += SECTION.pack(name, kind, flags, address, len(trimmed), len(content), *rest)
    trimmed += content
struct.pack_into("<Q", trimmed, 0x28, len(trimmed))
Path(sys.argv[3]).write_bytes(trimmed + headers)
