#!/usr/bin/env python3
"""Checks that the source keeps to its layers, and that its parts use each other in no circle.

Usage: check-layers.py [ROOT]

A file uses another if it includes it, or refers to a function or variable that the other defines.
Merely declaring a name is not a use. The files must be laid out as clang-format leaves them.
Names that are defined in assembly, or that a macro pastes together, are not seen.
"""

import os
import re
import sys
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

# A folder may use its own row and the rows above it. It shares its row with its subfolders.
ROWS = [
    "include",
    "src/base",
    "src/model",
    "src/spool src/profile src/symbols src/filter src/run src/metrics",
    "src/code",
    "src/core",
    "src/results/unify src/results/profile src/results/archive src/results/finalize"
    " src/results/recover",
    "wrappers/*",
    "src/runtime",
    "adapters",
    "src/tool/trace src/tool/index src/tool/analysis src/tool/diff src/tool/status"
    " src/tool/recover src/tool/report src/tool/export src/tool/import src/tool/viewer"
    " src/tool/tracks src/tool/server src/tool/runs src/tool/cores src/tool/launch src/tool/cli"
    " src/tool/scaling",
]
FORMATS_AND_BELOW = " ".join(ROWS[:4])
# These folders may use only some of the rows above them.
MAY_ONLY_USE = {
    "src/results": f"{FORMATS_AND_BELOW} src/results",
    "src/tool": f"{FORMATS_AND_BELOW} src/results src/tool",
    "adapters": "include src/base adapters",
}
NO_CIRCLE_OF_MODULES = ["src/code", "src/core"]
# Neither the core nor a folder that it may use includes these.
MPI_OPENMP_OTF2 = re.compile(r"(.*/)?(mpi(o|-ext)?|omp(t|-tools)?)\.h|otf2/.*")
ALLOWED_NAMES = {
    "ut_lifecycle",  # the core's one way up, into src/runtime
    "unitrace_tau_default_",  # adapters/support.h asks for these two, if they are in the program
    "unitrace_perfmon_default_",
}

COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""")
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.+?)[>"]', re.M)
DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.M)
TAG = re.compile(r"\b(?:struct|union|enum)\s+\w+")
MEMBER = re.compile(r"(?:\.|->)\w+")
NEXT_DECLARATION = re.compile(r"(?<=[;})])\s*\n(?=\w+\b(?!:))")
NAME = re.compile(r"\b[A-Za-z_]\w*")


class Source(NamedTuple):
    includes: list[tuple[str, str]]  # the opening bracket or quote, and the header
    declares: set[str]
    defines: set[str]
    refers_to: set[str]


class Use(NamedTuple):
    user: str
    used: str
    name: str | None  # None for an #include

    def __str__(self) -> str:
        how = f"uses {self.name} of" if self.name else "includes"
        return f"{self.user} {how} {self.used}"


def outline(declaration: str) -> str:
    """Leaves types and declared names, with @ for each body and $ for each list of parameters."""
    for brackets, mark in (r"\{[^{}]*\}", "@"), (r"\((?!\*)[^()]*\)", "$"), (r"\[[^][]*\]", ""):
        count = 1
        while count:
            declaration = re.sub(r"\(\*([^()]*)\)", r" \1 ~", declaration)  # void (*name)(int)
            declaration, count = re.subn(brackets, mark, declaration)
    macros_and_values = r"\b([A-Z_\d]+|__\w+__|_[A-Z]\w+|alignas|struct)\b\$?|=[^,;]*"
    return re.sub(macros_and_values, "", declaration)


def parse(text: str) -> Source:
    includes = INCLUDE.findall(re.sub(r"(?ms)^\s*/\*.*?\*/", "", text))
    text = MEMBER.sub(" ", TAG.sub("struct", COMMENT_OR_LITERAL.sub(" ", text)))
    directives = [line for line in DIRECTIVE.findall(text) if not re.match(r"\s*#\s*include", line)]
    refers_to = set(NAME.findall(" ".join(directives)))
    declares, defines, private = set(), set(), set()
    for declaration in NEXT_DECLARATION.split(DIRECTIVE.sub("", text)):
        shape = outline(declaration)
        names = set(re.findall(r"(\w+)\s*[$~,;]", shape))
        specifiers = NAME.findall(re.split(r"[{=]", declaration)[0])
        is_prototype = re.search(r"\w\$[\s~$]*;", shape)
        refers_to |= set(NAME.findall(declaration)) - names
        declares |= names
        if {"static", "UT_INLINE", "typedef"} & set(specifiers):
            private |= names
        elif {"UT_EXPORT", "EXPORTED"} & set(specifiers):
            # Other exports are wrappers. Whoever calls dlclose means the C library's function.
            defines |= {name for name in names if name.startswith(("ut_", "unitrace_"))}
        elif "extern" not in specifiers and not is_prototype:
            defines |= {name for name in names if name != "main" and not name.startswith("__")}
    return Source(includes, declares, defines, refers_to - private - defines)


def folder_of(file: str) -> str:
    """An adapter and its include/ count as one folder, just as a module's two files are one."""
    adapter = re.match(r"(adapters/[^/]+)/include/", file)
    return adapter[1] if adapter else os.path.dirname(file)


def is_in(file: str, folders: str) -> bool:
    return any(fnmatch(file, f"{folder}/*") for folder in folders.split())


def row_of(file: str) -> int | None:
    return next((row for row, folders in enumerate(ROWS) if is_in(file, folders)), None)


def find_uses(sources: dict[str, Source]) -> Iterator[Use]:
    public = {name for file in sources if is_in(file, "include") for name in sources[file].declares}
    definers = defaultdict(list)
    for file, source in sources.items():
        for name in source.defines - ALLOWED_NAMES if file.endswith(".c") else ():
            definers[name].append(file)

    for file, source in sources.items():
        for bracket, header in source.includes:
            beside = [os.path.dirname(file)] if bracket == '"' else []
            folders = [*beside, "include", "src", "wrappers", "adapters"]
            paths = (os.path.normpath(f"{folder}/{header}") for folder in folders)
            if found := next((path for path in paths if path in sources), None):
                yield Use(file, found, None)
        for name in sorted(source.refers_to):
            for definer in definers.get(name, ()):
                # Between the adapters and the library, a public name is a use of include/ only.
                is_in_library = is_in(file, "src wrappers") and is_in(definer, "src wrappers")
                if is_in_library or name not in public:
                    yield Use(file, definer, name)


def broken_rule(use: Use) -> str | None:
    for folder, allowed in MAY_ONLY_USE.items():
        if is_in(use.user, folder) and not is_in(use.used, allowed):
            return f"{folder} may use only {', '.join(allowed.split())}"
    user, used = use.user.split("/"), use.used.split("/")
    if is_in(use.used, "adapters/*") and user[0] == "adapters" and user[1] != used[1]:
        return "only an adapter itself may use its files"
    if (row_of(use.used) or 0) > (row_of(use.user) or 0):
        return f"{folder_of(use.used)} is in a later row than {folder_of(use.user)}"
    return None


def shortest_circle(graph: dict[str, dict[str, list[Use]]]) -> list[tuple[str, str]]:
    """Searches breadth first from all parts at once. The result is empty if there is no circle."""
    paths = [[part] for part in graph]
    reached = set()
    for path in paths:
        for part in graph.get(path[-1], ()):
            if part == path[0]:
                return list(zip(path, [*path[1:], part]))
            if (path[0], part) not in reached:
                reached.add((path[0], part))
                paths.append([*path, part])
    return []


def circles(kind: str, uses: list[Use], part_of: Callable[[str], str]) -> Iterator[str]:
    graph: dict[str, dict[str, list[Use]]] = defaultdict(lambda: defaultdict(list))
    for use in uses:
        if part_of(use.user) != part_of(use.used):
            graph[part_of(use.user)][part_of(use.used)].append(use)
    while circle := shortest_circle(graph):
        parts = " -> ".join([circle[0][0], *(used for _, used in circle)])
        steps = "".join(f"\n    {graph[user][used][0]}" for user, used in circle)
        yield f"a circle of {kind}: {parts}{steps}"
        # The step with the fewest uses is the likeliest mistake. Look on without it.
        user, used = min(circle, key=lambda step: len(graph[step[0]][step[1]]))
        del graph[user][used]


def find_problems(sources: dict[str, Source]) -> Iterator[str]:
    up_to_core = " ".join(ROWS[: ROWS.index("src/core") + 1])
    for file, source in sources.items():
        if row_of(file) is None:
            yield f"{file}: {folder_of(file)} is in no row of scripts/check-layers.py"
        for _, header in source.includes:
            if MPI_OPENMP_OTF2.fullmatch(header) and is_in(file, up_to_core):
                yield f"{file} includes {header}: the core must not need MPI, OpenMP or OTF2"

    uses = []
    for use in find_uses({file: sources[file] for file in sources if row_of(file) is not None}):
        if rule := broken_rule(use):
            yield f"{use}: {rule}"
        else:
            uses.append(use)
    yield from circles("folders", uses, folder_of)
    for folder in NO_CIRCLE_OF_MODULES:
        inside = [use for use in uses if is_in(use.user, folder) and is_in(use.used, folder)]
        yield from circles("modules", inside, lambda file: os.path.splitext(file)[0])


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    sources = {
        str(path.relative_to(root)): parse(path.read_text(encoding="utf-8"))
        for top in ("include", "src", "wrappers", "adapters")
        for path in sorted((root / top).rglob("*"))
        if path.suffix in (".c", ".h", ".cpp", ".hpp", ".H")
    }
    problems = list(find_problems(sources))
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
