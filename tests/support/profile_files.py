"""Reads and writes the framing of a profile, as docs/reference/formats.md describes it."""

import struct

from xxhash import xxh64_intdigest

MAGIC, HEADER_SIZE = b"UTPROFL\0", 48


def section(tag, body):
    return struct.pack("<I4xQ", tag, len(body)) + body


def body_of(profile):
    """All that follows the header."""
    return profile.read_bytes()[HEADER_SIZE:]


def sections_of(profile):
    data, at = body_of(profile), 0
    while at < len(data):
        tag, size = struct.unpack_from("<I4xQ", data, at)
        yield tag, data[at + 16 : at + 16 + size]
        at += 16 + size


def with_header(body, version=2, pending=0):
    """A profile whose checksums are right, whatever its sections are."""
    fields = struct.pack("<IIQQQ", version, HEADER_SIZE, len(body), pending, xxh64_intdigest(body))
    return MAGIC + fields + struct.pack("<Q", xxh64_intdigest(fields)) + body


def rewrite(profile, sections):
    profile.write_bytes(with_header(b"".join(section(tag, data) for tag, data in sections)))
