"""No export grows with the square of a call tree's depth."""

import gzip
import re

import pytest
from harness import only, warnings
from tree_profiles import write_chain

LEVELS = 20_000
GAP = "(deeper calls)"


@pytest.fixture(scope="module")
def chains(tmp_path_factory):
    """Every level has a name of its own, so that no stacks can be merged."""
    directory = tmp_path_factory.mktemp("chains")
    names = [chr(0x100 + level) for level in range(LEVELS)]
    return [write_chain(directory / str(count), names[:count]) for count in (LEVELS // 4, LEVELS)]


def size_of(output):
    if output.is_dir():
        return sum(file.stat().st_size for file in output.iterdir())
    if output.suffix == ".pprof":
        return len(gzip.decompress(output.read_bytes()))
    return output.stat().st_size


@pytest.mark.parametrize("kind", ["pprof", "folded", "cubex", "tau", "sqlite"])
def test_four_times_the_depth_takes_at_most_five_times_the_space(user, chains, kind):
    outputs = [user.directory / f"{run.name}.{kind}" for run in chains]
    for run, output in zip(chains, outputs):
        user.run("unitrace", "export", kind, run, "-o", output)

    assert size_of(outputs[1]) <= 5 * size_of(outputs[0])


def test_tau_s_call_paths_have_the_same_limit(user, chains):
    result = user.run("unitrace", "export", "tau", chains[1], "--callpath-depth=99999", "-o", "out")

    kept = int(re.search(r"they have the innermost (\d+)", only(warnings(result)))[1])
    rows = (user.directory / "out/profile.0.0.0").read_bytes().splitlines()
    assert max(row.count(b" => ") + 1 for row in rows) == kept <= 2**23 / LEVELS + 140


@pytest.fixture
def recursion(user):
    return write_chain(user.directory / "run", ["app", *["r"] * LEVELS, "leaf"])


def export_cut(user, kind, run):
    """Gives how many of the outermost frames a cut stack keeps."""
    warning = only(warnings(user.run("unitrace", "export", kind, run, "-o", "out")))
    return int(re.search(r"too deep .* outermost (\d+) frames", warning)[1])


def test_cut_folded_stacks_keep_each_function_s_time(user, recursion):
    kept = export_cut(user, "folded", recursion)

    stacks = dict(line.rsplit(" ", 1) for line in (user.directory / "out").read_text().splitlines())
    outermost = "app" + ";r" * (kept - 1)
    assert kept >= 126 and stacks == {
        **{"app" + ";r" * depth: "1000" for depth in range(kept + 2)},
        f"{outermost};{GAP};r": str(1000 * (LEVELS - kept - 1)),
        f"{outermost};{GAP};leaf": "1000",
    }


def test_cut_stacks_for_pprof_keep_each_function_s_calls(user):
    run = write_chain(user.directory / "run", ["app", *["r"] * 5000, "leaf"])
    kept = export_cut(user, "pprof", run)

    top = user.run(*"go tool pprof -top -nodefraction=0 -sample_index=calls out".split()).stdout
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+%  (.*)$", top, re.M)
    assert {name: (int(flat), int(cum)) for flat, cum, name in rows} == {
        "app": (1, 5002),
        "r": (5000, 5001),
        GAP: (0, 5000 - kept),
        "leaf": (1, 1),
    }
