"""A strict reader of CUBE 4 files. It also refuses the tar and XML that CubeLib cannot read."""

import array
import re
import struct
from collections import namedtuple
from xml.etree import ElementTree

Metric = namedtuple("Metric", "title unit rows")
Node = namedtuple("Node", "parent name file line paradigm role site")
Place = namedtuple("Place", "host rank thread name")
Cube = namedtuple("Cube", "metrics nodes places")

CODES = {"UINT64": "Q", "DOUBLE": "d", "MINDOUBLE": "d", "MAXDOUBLE": "d"}
# For each element: its attributes, and its children.
GRAMMAR = {
    "cube": ("version", "(attr )*metrics program system"),
    "attr": ("key value", ""),
    "metrics": ("", "metric( metric)*"),
    "metric": ("id type", "disp_name uniq_name dtype uom url descr"),
    "program": ("", "(region )+cnode"),
    "region": ("id mod begin end", "name mangled_name paradigm role url descr"),
    "cnode": ("id (line )?(mod )?calleeId", "(cnode ?)*"),
    "system": ("", "systemtreenode"),
    "systemtreenode": ("Id", "name class( locationgroup)*( systemtreenode)*"),
    "locationgroup": ("Id", "name rank type( location)+"),
    "location": ("Id", "name rank type"),
}


def members_of(data):
    """CubeLib steps over one block too many after a member that fills its last block."""
    members, at = {}, 0
    while at < len(data) and data[at]:
        header = data[at : at + 512]
        assert header[257:263] == b"ustar\0" and header[156:157] == b"0"
        assert int(header[148:154], 8) == sum(header[:148] + b" " * 8 + header[156:])
        size = int(header[124:135], 8)
        members[header[:100].rstrip(b"\0").decode()] = data[at + 512 : at + 512 + size]
        at += 512 * (size // 512 + 2)
    assert len(data) % 512 == 0 and data.endswith(bytes(1024))
    return members


def parse_anchor(text):
    assert text.startswith(b'<?xml version="1.0" encoding="UTF-8"?>\n<cube version="4.4">')
    assert not re.search(rb"&(?!(lt|gt|amp|quot|apos);)|<!|<(?!attr )[^>]*/>", text)
    root = ElementTree.fromstring(text)
    for element in root.iter():
        attributes, children = GRAMMAR.get(element.tag, ("", ""))
        assert re.fullmatch(attributes, " ".join(element.attrib))
        assert re.fullmatch(children, " ".join(child.tag for child in element))
    for tag in ("metric", "region", "cnode", "systemtreenode", "locationgroup", "location"):
        ids = [int(element.get("id", element.get("Id"))) for element in root.iter(tag)]
        assert ids == list(range(len(ids)))
    return root


def nodes_of(root):
    regions = [
        (region.findtext("name"), region.get("mod"), int(region.get("begin")))
        + (region.findtext("paradigm"), region.findtext("role"))
        for region in root.iter("region")
    ]
    parents = {child: int(node.get("id")) for node in root.iter("cnode") for child in node}
    return [
        Node(
            parents.get(node),
            *regions[int(node.get("calleeId"))],
            (node.get("mod"), int(node.get("line", -1))),
        )
        for node in root.iter("cnode")
    ]


def places_of(root):
    assert {group.findtext("type") for group in root.iter("locationgroup")} <= {"process"}
    assert {location.findtext("type") for location in root.iter("location")} <= {"thread"}
    return [
        Place(
            host.findtext("name"),
            int(group.findtext("rank")),
            int(location.findtext("rank")),
            location.findtext("name"),
        )
        for host in root.iter("systemtreenode")
        for group in host.findall("locationgroup")
        for location in group.findall("location")
    ]


def rows_of(index, data, code, node_count, width):
    """The values of each node that has a row, by place."""
    marker, order, version, kind, count = struct.unpack_from("<11sIHBI", index)
    assert (marker, order, version, kind) == (b"CUBEX.INDEX", 1, 0, 1)
    nodes, values = list(array.array("I", index[22:])), array.array(code, data[10:])
    assert len(nodes) == count and nodes == sorted(set(nodes)) and nodes[-1] < node_count
    assert data[:10] == b"CUBEX.DATA" and len(values) == count * width
    return {node: list(values[i * width : (i + 1) * width]) for i, node in enumerate(nodes)}


def read_cube(path):
    members = members_of(path.read_bytes())
    root = parse_anchor(members.pop("anchor.xml"))
    cube = Cube({}, nodes_of(root), places_of(root))
    for number, metric in enumerate(root.iter("metric")):
        key, code, rows = metric.findtext("uniq_name"), CODES[metric.findtext("dtype")], {}
        assert metric.get("type") == "EXCLUSIVE"
        assert re.fullmatch(r"\w+", key, re.ASCII) and key not in cube.metrics
        if f"{number}.index" in members:
            index, data = members.pop(f"{number}.index"), members.pop(f"{number}.data")
            rows = rows_of(index, data, code, len(cube.nodes), len(cube.places))
        cube.metrics[key] = Metric(metric.findtext("disp_name"), metric.findtext("uom"), rows)
    assert not members
    return cube
