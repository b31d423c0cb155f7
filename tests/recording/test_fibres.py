"""Each fibre has call paths of its own, and no time while it is suspended."""

import pytest
from harness import by_path, tree, warnings

KINDS = {"functions": "-finstrument-functions", "regions": "-DREGIONS"}
SWITCHES = {"ucontext": [], "boost": ["-DBOOST", "-lboost_context"]}
LOCKS = ("pthread_mutex_lock", "pthread_mutex_unlock")


@pytest.fixture(params=KINDS)
def play(request, user, program):
    def played(scenario, switch="ucontext"):
        result = user.run(program("fibres.cpp", KINDS[request.param], *SWITCHES[switch]), scenario)
        assert warnings(result) == []
        user.archive()
        return user.report()

    return played


def own_paths(report):
    return {
        name: n for name, n in tree(report).items() if "pthread_" not in name and "::" not in name
    }


@pytest.mark.parametrize(
    "scenario, switch",
    [
        ("take_turns", "ucontext"),
        ("on_the_main_stack", "ucontext"),
        ("on_another_thread", "ucontext"),
        ("take_turns", "boost"),
        ("on_another_thread", "boost"),
    ],
)
def test_two_fibres_take_turns(play, scenario, switch):
    report = play(scenario, switch)

    expected = {"schedule": 1, "schedule/idle": 6, "idle": 1}
    for fibre in ("schedule/first", "schedule/second"):
        expected |= {fibre: 1, f"{fibre}/work": 5, f"{fibre}/yield": 5}
        assert [tree(report)[f"{fibre}/work/{lock}"] for lock in LOCKS] == [5, 5]
    assert own_paths(report) == expected
    assert any("only noticed at the next" in w for w in report["warnings"]) == (switch == "boost")
    seconds = {name: path["inclusive_s"] for name, path in by_path(report).items()}
    assert seconds["schedule/first/work"] >= 0.05 and seconds["schedule/second/work"] >= 0.15
    parts = [seconds[f"schedule/{name}"] for name in ("first", "second", "idle")]
    assert parts[2] >= 0.12 and sum(parts) <= seconds["schedule"] + 1e-6


def test_a_fibre_moves_from_thread_to_thread(play):
    report = play("from_thread_to_thread")

    assert own_paths(report) == {
        "one_turn": 6,
        "one_turn/first": 1,
        "one_turn/first/work": 5,
        "one_turn/first/yield": 5,
    }


def test_a_new_fibre_gets_the_stack_of_an_abandoned_one(play):
    report = play("abandoned")

    assert own_paths(report) == {
        "one_turn": 5,
        "one_turn/first": 5,
        "one_turn/first/work": 5,
        "one_turn/first/yield": 5,
    }


@pytest.mark.parametrize("switch", SWITCHES)
def test_an_exception_leaves_what_was_suspended(play, switch):
    report = play("throws", switch)

    assert own_paths(report) == {
        "one_turn": 2,
        "one_turn/catcher": 1,
        "one_turn/catcher/thrower": 1,
        "one_turn/catcher/thrower/yield": 1,
        "one_turn/catcher/idle": 1,
    }


@pytest.mark.parametrize("switch", SWITCHES)
def test_some_turns_are_paused(play, switch):
    paths = own_paths(play("paused", switch))

    assert set(paths) == {"one_turn", *(f"one_turn/first{s}" for s in ("", "/work", "/yield"))}
    assert (paths["one_turn"], paths["one_turn/first/work"]) == (4, 3)


def test_a_saved_context_is_resumed_twice(play):
    assert own_paths(play("resumed_twice")) == {"idle": 3}
