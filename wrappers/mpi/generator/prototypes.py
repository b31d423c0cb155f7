"""Finds the PMPI function declarations in a preprocessed mpi.h."""

import re
from typing import Iterator, List, NamedTuple

Tokens = List[str]

TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\'|\w+|\.\.\.|\S')
DECORATIONS = {"__attribute__", "__asm__", "__asm", "__declspec"}
QUALIFIERS = {"const", "volatile", "restrict", "__restrict", "struct", "enum"}
HANDLES = {
    f"MPI_{kind}"
    for kind in "Comm Datatype Errhandler File Group Info Message Op Request Session Win".split()
}
BASIC_TYPES = {"void", "char", "short", "int", "long", "double", "signed", "unsigned"}


class Parameter(NamedTuple):
    """The parts of a declaration on either side of its name."""

    before: str
    after: str

    def declare(self, name: str) -> str:
        return f"{self.before} {name}{self.after}"

    @property
    def value_type(self) -> str:
        """What is left without qualifiers, pointers and arrays."""
        return " ".join(w for w in self.before.split() if w != "*" and w not in QUALIFIERS)

    @property
    def is_address(self) -> bool:
        return "*" in self.before or bool(self.after)

    @property
    def is_handle(self) -> bool:
        return not self.is_address and self.value_type in HANDLES

    @property
    def is_callback(self) -> bool:
        return re.fullmatch(r"MPI_\w+_(function|fn)(_c)?", self.value_type) is not None

    @property
    def is_text(self) -> bool:
        return self.value_type == "char"


class Prototype(NamedTuple):
    name: str  # without "PMPI_"
    parameters: List[Parameter]
    variadic: bool


def split_outside_brackets(tokens: Tokens, separator: str) -> Iterator[Tokens]:
    """A closing brace also ends a part, since a function's body has no semicolon."""
    part: Tokens = []
    depth = 0
    for token in tokens:
        depth += (token in "([{") - (token in ")]}")
        if depth == 0 and token in (separator, "}"):
            yield part
            part = []
        else:
            part.append(token)
    yield part


def without_decorations(tokens: Tokens) -> Tokens:
    kept: Tokens = []
    depth = 0
    skipping = False
    for token in tokens:
        if skipping:
            depth += (token == "(") - (token == ")")
            skipping = depth > 0
        elif token in DECORATIONS:
            skipping = True
        elif token not in ("extern", "__extension__"):
            kept.append(token)
    return kept


def parse_parameter(tokens: Tokens) -> Parameter:
    if "(" in tokens:
        raise ValueError(f"cannot parse the parameter '{' '.join(tokens)}'")
    end = tokens.index("[") if "[" in tokens else len(tokens)
    words = [t for t in tokens[:end] if t != "*" and t not in QUALIFIERS]
    is_named = len(words) > 1 and words[-1] not in BASIC_TYPES
    return Parameter(" ".join(tokens[: end - is_named]), "".join(tokens[end:]))


def parse_declaration(tokens: Tokens, name_at: int) -> Prototype:
    parts = list(split_outside_brackets(tokens[name_at + 2 : -1], ","))
    return Prototype(
        name=tokens[name_at][len("PMPI_") :],
        parameters=[parse_parameter(p) for p in parts if p not in ([], ["void"], ["..."])],
        variadic=parts[-1] == ["..."],
    )


def find_prototypes(source: str) -> List[Prototype]:
    lines = [line for line in source.splitlines() if not line.lstrip().startswith("#")]
    found = {}
    for statement in split_outside_brackets(TOKEN.findall("\n".join(lines)), ";"):
        tokens = without_decorations(statement)
        name_at = tokens.index("(") - 1 if "(" in tokens else 0
        if name_at > 0 and tokens[name_at].startswith("PMPI_") and tokens[-1] == ")":
            found[tokens[name_at]] = parse_declaration(tokens, name_at)
    return [found[name] for name in sorted(found)]
