"""The installed man pages and completion say what --help says."""

import re

import pytest

COMMANDS = "run report view diff scaling status recover import export counters add-mpi help".split()


def flags_in(text):
    return set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.M))


def completed(user, *words):
    script = (
        'source "$0"; COMP_WORDS=(unitrace "$@"); COMP_CWORD=$#; _unitrace; echo "${COMPREPLY[@]}"'
    )
    file = user.prefix / "share/bash-completion/completions/unitrace"
    return user.run("bash", "-c", script, file, *words).stdout.split()


def man_page(user, name):
    result = user.run(
        "groff",
        "-man",
        "-ww",
        "-Tascii",
        "-P-cbou",
        "-rLL=200n",
        user.prefix / f"share/man/man1/{name}.1",
    )
    assert result.stderr == ""
    return result.stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_each_has_the_flags_of_the_help(user, command):
    text = user.run("unitrace", command, "--help").stdout

    assert text == user.run("unitrace", "help", command).stdout
    assert max(map(len, text.splitlines())) <= 80 and "--help" in flags_in(text)
    assert flags_in(man_page(user, f"unitrace-{command}")) == flags_in(text)
    assert set(completed(user, command, "-")) == flags_in(text)


def test_the_overview_has_all_commands(user):
    assert re.findall(r"^  ([\w-]+)", user.run("unitrace", "--help").stdout, re.M) == COMMANDS
    assert re.findall(r"unitrace-([\w-]+)\(1\)", man_page(user, "unitrace")) == COMMANDS
    assert completed(user, "") == COMMANDS


def test_values_are_completed(user):
    assert completed(user, "report", "--format", "h") == ["html"]
    assert completed(user, "run", "--mode", "=", "p") == ["profile"]
    assert completed(user, "export", "p") == ["perfetto", "pprof"]
    assert completed(user, "report", "some") == []
    user.run("shellcheck", user.prefix / "share/bash-completion/completions/unitrace")
