"""What `unitrace view` prints, whom it answers, and what it refuses."""

import json
import os
import re
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import only, said
from jobs import eventually
from otf2_files import Foreign
from viewer import MS, Server

LANES = {"from": 0, "to": 100 * MS, "cell": MS, "lanes": [{"locations": [0], "depth": 8}]}


@pytest.fixture
def other(user):
    with Foreign(user.directory / "other", 2) as other:
        other.visit(0, "confidential", 0, 100), other.visit(1, "work", 0, 100)
    return "other"


@pytest.fixture
def server(user, other):
    with Server(user, other, "--no-browser") as server:
        yield server


def test_it_prints_its_address_and_the_tunnel(user, other):
    with Server(user, other) as server, Server(user, other) as second:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", server.address)
        assert "confidential" in server.request(server.path).text and server.path != second.path
        sockets = [line.split() for name in ("tcp", "tcp6") for line in open(f"/proc/net/{name}")]
        listening = [row[1] for row in sockets if row[3] == "0A"]
        assert only(a for a in listening if a.endswith(f":{server.port:04X}"))[:-5] == "0100007F"

    assert server.result.stdout == "" and server.path[1:-1] not in server.result.stderr
    tunnel = rf"ssh -N -L {server.port}:127\.0\.0\.1:{server.port} \S+@{socket.gethostname()}$"
    assert re.search(tunnel, said(server.result)[0])


def test_nothing_is_answered_without_the_secret(server):
    secret = server.path[1:-1]
    wrong = secret[:-1] + "01"[secret[-1] == "0"]
    starts = ["/", f"/{wrong}/", f"/{secret[:-1]}/", f"/{secret}", f"/x/{secret}/", f"/?{secret}/"]

    for path in (start + name for start in starts for name in ("", "lanes", "sums", "page")):
        for body in (None, json.dumps(LANES)):
            response = server.request(path, body, Referer=server.address, Origin="http://localhost")
            assert response.status == 403 and "confidential" not in response.text
            assert secret not in f"{response.headers}{response.text}"


def test_other_sites_can_neither_read_nor_frame_it(server):
    for response in (
        server.request(server.path, Origin="http://localhost"),
        server.request(f"{server.path}lanes", json.dumps(LANES), Origin="http://localhost"),
    ):
        assert response.status == 200 and "Access-Control" not in str(response.headers)
        assert response.headers["Referrer-Policy"] == "no-referrer"
        assert response.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
        assert response.headers["Cross-Origin-Resource-Policy"] == "same-origin"
        assert response.headers["Cache-Control"] == "no-store"


def test_bad_requests_are_refused_and_do_no_harm(server):
    changes = [{"from": -1}, {"from": 200 * MS}, {"to": 2**62}, {"to": "1"}, {"to": 0.5}]
    changes += [{"cell": 0}, {"cell": None}, {"lanes": LANES["lanes"] * 2000}]
    changes += [{"lanes": [{"locations": ids, "depth": 1}]} for ids in ([2], [-1], [0] * 3, 0)]
    requests = [("lanes", json.dumps({**LANES, **change})) for change in changes]
    for name in (
        "lanes",
        "messages",
        "series",
        "sums",
        "next",
        "source",
        "page",
        "../../etc/passwd",
    ):
        requests += [(name, body) for body in (None, "{}", "[]", "{", "[" * 10000, b"\xff\0")]
    requests += [("sums", json.dumps({**LANES, "locations": [0], "rows": [1000]}))]
    requests += [
        ("source", json.dumps({"place": place})) for place in (0, 1, 10**6, "/etc/passwd")
    ]

    for name, body in requests:
        assert server.request(server.path + name, body).status == 400, (name, body)
    assert "larger than 16 MiB" in server.request(f"{server.path}lanes", " " * (17 << 20)).text
    assert len(server.ask("lanes", **LANES)["lanes"]) == 1


def test_requests_side_by_side_get_the_same_answers(server):
    page = json.dumps({"from": 0, "to": MS, "ranks": []})
    requests = [("", None), ("lanes", json.dumps(LANES)), ("page", page)]

    with socket.create_connection(("127.0.0.1", server.port)), ThreadPoolExecutor(6) as pool:
        texts = list(
            pool.map(lambda r: server.request(server.path + r[0], r[1]).text, requests * 8)
        )
    assert texts == texts[:3] * 8 and len(set(texts)) == 3


def test_a_port_that_is_taken_or_wrong(user, server, other):
    taken = user.run("unitrace", "view", other, "--port", str(server.port), status=1)
    assert only(said(taken)).startswith(f"cannot listen on port {server.port}: Address already")
    assert "65535" in only(said(user.run("unitrace", "view", other, "--port=70000", status=2)))
    assert "No such file" in only(said(user.run("unitrace", "view", "missing", status=1)))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP])
def test_the_browser_gets_the_secret_in_a_private_file(user, other, ending):
    opener = user.directory / "xdg-open"
    opener.write_text('#!/bin/sh\necho noise; echo "$*" > new && mv new opened\n')
    opener.chmod(0o755)
    path = f"{user.directory}:{user.environment['PATH']}"
    desktop = {"PATH": path, "DISPLAY": ":99", "SSH_CONNECTION": "", "TMPDIR": str(user.directory)}
    user.wrapper = ["env", "--default-signal"]

    with Server(user, other, env=desktop) as server:
        eventually((user.directory / "opened").exists)
        file = Path((user.directory / "opened").read_text().strip())
        assert server.address in file.read_text() and stat.S_IMODE(file.stat().st_mode) == 0o600
        server.process.send_signal(ending)
        server.process.wait()
    assert not file.exists() and server.result.stdout == ""


def source_of(user, file, line=3):
    with Foreign(user.directory / f"at-{file.name}", 1) as other:
        region = other.define.region("work", source_file=str(file), begin_line_number=line)
        other.ranks[0].enter(0, region), other.ranks[0].leave(1, region)
    with Server(user, other.anchor) as server:
        return server.ask("source", place=server.data()["rows"][1]["place"])


def test_source_lines_are_the_same_however_the_file_was_saved(user):
    text = "int a;\n\n\tcall(); // é\nlast"
    forms = [text, text + "\n", text.replace("\n", "\r\n"), "\ufeff" + text]

    for number, form in enumerate(forms):
        (file := user.directory / f"{number}.c").write_bytes(form.encode())
        answer = source_of(user, file)
        assert (answer["first"], answer["line"], answer["lines"]) == (1, 3, text.split("\n"))
    (file := user.directory / "latin.c").write_bytes(b"\n" * 20 + b"\xe9" + b"x" * 1000)
    answer = source_of(user, file, 21)
    assert answer["first"] == 15 and re.fullmatch(r"\\xe9x{300,400}\.\.\.", answer["lines"][-1])


def test_a_source_that_is_missing_or_no_file(user):
    os.mkfifo(user.directory / "pipe")

    assert source_of(user, user.directory / "gone.c")["problem"] == "No such file or directory"
    assert source_of(user, user.directory / "pipe")["problem"] == "it is not a source file"
