"""The blocks of a spool's state file, for tests that change one."""

import struct

LOCATION_TAG, HEARTBEAT_TAG, COSTS_TAG = 5, 14, 18
HEADER_SIZE_AT, USED_AT, BLOCK_HEAD_BYTES = 12, 16, 8


def blocks_of(state, wanted_tag):
    """Gives the offset of each block with that tag."""
    (at,) = struct.unpack_from("I", state, HEADER_SIZE_AT)
    (used,) = struct.unpack_from("Q", state, USED_AT)
    found = []
    while at < used:
        tag, size = struct.unpack_from("2I", state, at)
        if tag == wanted_tag:
            found.append(at)
        at += BLOCK_HEAD_BYTES + size
    return found


def body_of(state, tag):
    return blocks_of(state, tag)[0] + BLOCK_HEAD_BYTES
