"""The lint's check of the layers refuses each kind of violation, planted in a small tree."""

import subprocess
import sys

import pytest

from harness import ROOT


def function(name, body=""):
    return f"void {name}(void)\n{{\n    {body};\n}}\n"


def include(header):
    return f'#include "{header}"\n'


SOUND_TREE = {
    "include/unitrace.h": "void unitrace_enter(void);\n#define UNITRACE_GO() unitrace_enter()\n",
    "src/base/map.h": "void ut_map(void);\n",
    "src/base/map.c": include("base/map.h") + function("ut_map", "dlclose(0)"),
    "src/spool/spool.h": include("base/map.h"),
    "src/run/run.h": include("spool/spool.h"),
    "src/code/unwind.h": "void ut_unwind(void);\n",
    "src/code/unwind.c": include("unwind.h") + function("ut_unwind"),
    "src/code/objects.h": include("unwind.h"),
    "src/core/gate.h": "void ut_gate(void);\n",
    "src/core/gate.c": include("core/gate.h") + function("ut_gate", "ut_lifecycle.start()"),
    "src/core/thread.h": include("core/gate.h"),
    "src/core/thread.c": function("ut_thread", "ut_unwind()"),
    "src/results/archive/archive.h": "#include <otf2/otf2.h>\n",
    "wrappers/api/api.c": "UT_EXPORT " + function("unitrace_enter", "ut_gate()"),
    "wrappers/new_source/source.h": "#include <mpi.h>\n" + include("core/thread.h"),
    "wrappers/new_source/source.c": "UT_EXPORT " + function("dlclose", "unitrace_enter()"),
    "src/runtime/process.h": include("new_source/source.h"),
    "src/runtime/forks.c": "struct ut_opaque;\nstruct ut_list UT_VECTOR(int);\n",
    "src/runtime/process.c": "const struct ut_steps ut_lifecycle = { ut_start };\n"
    + function("ut_start"),
    "adapters/tau/include/TAU.h": "#define TAU_START() Tau_start()\n",
    "adapters/tau/timers.c": include("base/map.h") + function("Tau_start", "unitrace_enter()"),
    "src/tool/report/view.h": include("results/archive/archive.h"),
    "src/tool/report/text/text.h": include("tool/report/view.h"),
}


def check(root, additions):
    for file in SOUND_TREE | additions:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(SOUND_TREE.get(file, "") + additions.get(file, ""))
    command = [sys.executable, ROOT / "scripts/check-layers.py", root]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == (1 if result.stderr else 0)
    return result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "",
        "void ut_start(void);\n",
        '/* ut_start()\n#include "runtime/process.h"\n */\nconst char *ut_text = "ut_start";\n',
        "static " + function("ut_start") + function("ut_a", "ut_start()"),
        function("ut_a", "struct ut_start *steps = all->ut_start"),
    ],
)
def test_a_name_that_is_only_mentioned_is_no_use(tmp_path, text):
    assert check(tmp_path, {"src/base/map.c": text}) == ""


@pytest.mark.parametrize(
    "file, header, used",
    [
        ("src/core/gate.c", "runtime/process.h", "src/runtime/process.h"),
        ("src/core/gate.c", "new_source/source.h", "wrappers/new_source/source.h"),
        ("src/base/map.c", "../spool/spool.h", "src/spool/spool.h"),
        ("src/results/unify/names.c", "core/gate.h", "src/core/gate.h"),
        ("src/results/unify/names.c", "code/unwind.h", "src/code/unwind.h"),
        ("src/tool/cli/main.c", "core/gate.h", "src/core/gate.h"),
        ("src/tool/cli/main.c", "runtime/process.h", "src/runtime/process.h"),
        ("adapters/tau/timers.c", "spool/spool.h", "src/spool/spool.h"),
        ("adapters/hpcxx/events.c", "tau/include/TAU.h", "adapters/tau/include/TAU.h"),
    ],
)
def test_an_include_across_the_layers(tmp_path, file, header, used):
    assert check(tmp_path, {file: include(header)}).startswith(f"{file} includes {used}: ")


@pytest.mark.parametrize(
    "file, name, definer",
    [
        ("src/core/gate.c", "ut_start", "src/runtime/process.c"),
        ("src/core/gate.h", "unitrace_enter", "wrappers/api/api.c"),
        ("src/results/unify/names.c", "ut_gate", "src/core/gate.c"),
        ("src/tool/cli/main.c", "ut_unwind", "src/code/unwind.c"),
        ("adapters/tau/timers.c", "ut_gate", "src/core/gate.c"),
        ("adapters/hpcxx/events.c", "Tau_start", "adapters/tau/timers.c"),
    ],
)
@pytest.mark.parametrize(
    "use", [function("ut_a", "NAME()"), "#define A \\\n    NAME()\n", "void *ut_a[] = { NAME };\n"]
)
def test_a_reference_without_an_include(tmp_path, file, name, definer, use):
    problems = check(tmp_path, {file: use.replace("NAME", name)})
    assert problems.startswith(f"{file} uses {name} of {definer}: ")


@pytest.mark.parametrize(
    "definition",
    [
        "int ut_high;",
        "UT_THREAD_LOCAL struct ut_thread *ut_other = NULL, *ut_high;",
        "_Atomic(struct ut_thread *) ut_high[2 * (COUNT)] __attribute__((used)) = { 0 };",
        "void (*ut_high)(int);",
        "static int other;\n\nstruct ut_thread *ut_high(void)\n{\n}",
        "struct {\n    int count;\n} ut_high;",
        "const char *\nut_high(void (*callback)(int))\n{\nfail:\n    static int a;\n}",
        "MAKES_FUNCTIONS(a, b)\n\nUT_NOINLINE void ut_high(void)\n{\n}",
    ],
)
def test_each_form_of_definition_is_found(tmp_path, definition):
    planted = {"src/runtime/process.c": definition, "src/base/map.c": function("ut_a", "ut_high")}
    assert check(tmp_path, planted).startswith("src/base/map.c uses ut_high of src/runtime/")


@pytest.mark.parametrize("header", ["mpi.h", "omp.h", "omp-tools.h", "otf2/otf2.h"])
@pytest.mark.parametrize("file", ["src/core/gate.c", "src/spool/spool.h"])
def test_a_header_that_the_core_must_not_need(tmp_path, file, header):
    assert check(tmp_path, {file: f"#include <{header}>\n"}).startswith(f"{file} includes {header}")


@pytest.mark.parametrize("folder", ["src", "src/new", "src/tool/new", "src/results", "wrappers"])
def test_a_folder_in_no_row(tmp_path, folder):
    assert f"{folder}/a.c: {folder} is in no row" in check(tmp_path, {f"{folder}/a.c": ""})


@pytest.mark.parametrize(
    "kind, file, text, used",
    [
        ("folders", "src/spool/a.c", include("run/run.h"), "src/run/run.h"),
        ("folders", "src/tool/report/a.c", include("text/text.h"), "src/tool/report/text/text.h"),
        ("folders", "wrappers/api/a.c", include("new_source/source.h"), "wrappers/new_source/"),
        ("modules", "src/core/gate.c", function("ut_a", "ut_thread()"), "src/core/thread.c"),
        ("modules", "src/code/unwind.c", include("objects.h"), "src/code/objects.h"),
    ],
)
def test_a_circle(tmp_path, kind, file, text, used):
    heading, *steps = check(tmp_path, {file: text}).splitlines()
    assert heading.startswith(f"a circle of {kind}: ")
    assert len(steps) == 2 and any(file in step and used in step for step in steps)
