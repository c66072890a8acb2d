"""Writes the container of old Office files, for which the reading library has no writer."""

import struct

END, FREE, SECTOR, SHORT = 0xFFFFFFFE, 0xFFFFFFFF, 512, 64


def chain(first, count):
    return [*range(first + 1, first + count), END] if count else []


def padded(data, size, filler=b"\0"):
    return data + filler * (-len(data) % size)


def table(numbers):
    return padded(struct.pack(f"<{len(numbers)}I", *numbers), SECTOR, b"\xff")


def compound_file(tree):
    """`tree` maps names to bytes of under 4 KB, or to further trees."""
    entries, short, short_table = [], bytearray(), []

    def add(name, value, kind):
        entries.append(entry := {"name": name, "kind": kind, "next": FREE, "child": FREE, "start": END, "size": 0})
        number = len(entries) - 1
        if isinstance(value, dict):
            for inner in sorted(value, key=lambda name: (len(name), name.upper()), reverse=True):
                added = add(inner, value[inner], 1 if isinstance(value[inner], dict) else 2)
                entries[added]["next"], entry["child"] = entry["child"], added
        elif value:
            entry.update(start=len(short_table), size=len(value))
            short.extend(data := padded(value, SHORT))
            short_table.extend(chain(len(short_table), len(data) // SHORT))
        return number

    add("Root Entry", tree, 5)
    entries[0].update(start=1, size=len(short))
    directory = b""
    for e in entries:
        name = e["name"].encode("utf-16-le")
        links = (e["kind"], 1, FREE, e["next"], e["child"])
        directory += struct.pack("<64sHBB3I36xIQ", name, len(name) + 2, *links, e["start"], e["size"])
    parts, sectors, starts = [padded(short, SECTOR), table(short_table), padded(directory, SECTOR)], [0xFFFFFFFD], []
    for part in parts:
        starts.append(len(sectors))
        sectors += chain(len(sectors), len(part) // SECTOR)
    counts = (1, starts[2], 0, 4096, starts[1], len(parts[1]) // SECTOR, END, 0, 0)
    header = struct.pack("<8s16x5H10x9I", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 3, 0xFFFE, 9, 6, *counts)
    return padded(header, SECTOR, b"\xff") + table(sectors) + b"".join(parts)
