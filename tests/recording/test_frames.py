"""What differs between processors: the layout of frames, and the floating-point state."""

import subprocess
from pathlib import Path

import pytest
from harness import tree, warnings

FLAGS = {
    "plain": [],
    "no frame pointers": ["-fomit-frame-pointer"],
}
ARM_FLAGS = {
    "signed with the second key": ["-mbranch-protection=pac-ret+leaf+b-key"],
    "SVE": ["-march=armv8.2-a+sve", "-fomit-frame-pointer"],
}


@pytest.fixture(params=[*FLAGS, *ARM_FLAGS])
def flags(request):
    target = subprocess.check_output(["cc", "-dumpmachine"], text=True)
    features = Path("/proc/cpuinfo").read_text().split()
    if request.param in ARM_FLAGS and not target.startswith("aarch64"):
        pytest.skip("it is for aarch64 only")
    # Under an emulator, the features are those of another kind of processor.
    if request.param == "SVE" and "asimd" in features and "sve" not in features:
        pytest.skip("this processor has no SVE")
    return ["-fno-ipa-cp", "-fno-ipa-sra", *{**FLAGS, **ARM_FLAGS}[request.param]]


def signals(report):
    return sorted(
        path for path in tree(report, frames=True) if path.endswith("pthread_cond_signal")
    )


def test_a_stack_is_followed_through_every_kind_of_frame(user, program, flags):
    assert warnings(user.run(program("frames.c", *flags), "stacks", CALLERS="all")) == []

    paths = [path.split("/") for path in signals(user.report())]
    assert [path[:3] + path[-2:] for path in paths] == 5 * [
        ["main", "play", "stacks", "leaf", "pthread_cond_signal"]
    ]
    assert [path[3] for path in paths] == ["aligned", "huge", "interrupted", "variable", "vectors"]
    assert paths[2][-3] == "handler"


def test_a_jump_ends_functions_whatever_the_sizes_of_frames(user, program, flags):
    user.run(program("frames.c", "-finstrument-functions", *flags), "jumps")

    assert signals(user.report()) == [
        "main/jumps/aligned/leaf/pthread_cond_signal",
        "main/jumps/leaf/pthread_cond_signal",
        "main/jumps/pthread_cond_signal",
    ]


def test_the_program_keeps_its_floating_point_flags_and_rounding(user, program):
    user.run(program("frames.c"), "floats")

    assert [counter["name"] for counter in user.report()["counters"]] == ["diverging"]
