"""Writes the wrappers of MPI's C functions."""

from typing import List

from functions import Function

# A handle comes as a whole word, and is passed on as one when nothing is recorded. So a program for
# another MPI, whose handles are wider, still runs.
WRAPPER = """
UT_EXPORT int real_{name}({declarations}) __asm__("PMPI_{name}");
UT_EXPORT int unitrace_{name}({declarations}) __asm__("MPI_{name}");
int unitrace_{name}({declarations})
{{
    static struct ut_wrapped function = {descriptor};
    int result;

    {if_off}
    if (ut_fortran_is_binding(__builtin_return_address(0)){unless_wrapped}) {{
        bool muted = ut_mute(true);

        result = real_{name}({words});
        ut_mute(muted);
        return result;
    }}
    {conversions}
    {body}
    return result;
}}
"""


def write_wrapper(function: Function) -> str:
    declarations, words, arguments = [], [], []
    conversions = ["UT_UNUSED const enum ut_language language = UT_C;"]
    for place, (parameter, name) in enumerate(zip(function.prototype.parameters, function.names)):
        word = argument = name or f"argument{place}"
        if parameter.is_handle:
            word = f"word{place}"
            declarations.append(f"uintptr_t {word}")
            conversions.append(
                f"{parameter.before} {argument} = UT_HANDLE({parameter.before}, {word});"
            )
        else:
            declarations.append(parameter.declare(word))
        if name and parameter.is_text:
            conversions.append(f"const size_t {name}_length = 0;")
        words.append(word)
        arguments.append(argument)
    if_off = f"if (ut_process_is_off()) return real_{function.name}({', '.join(words)});"
    return WRAPPER.format(
        if_off="" if function.meaning.is_lifecycle else if_off,
        name=function.name,
        declarations=", ".join(declarations + ["..."] * function.prototype.variadic) or "void",
        descriptor=function.descriptor(),
        unless_wrapped=""
        if function.meaning.is_lifecycle
        else " || !ut_process_wraps(UT_WRAP_MPI)",
        words=", ".join(words),
        conversions="\n    ".join(conversions),
        body=function.body(f"result = PMPI_{function.name}({', '.join(arguments)});"),
    )


def write_c_wrappers(functions: List[Function]) -> str:
    names = "".join(f'    "MPI_{function.name}",\n' for function in functions)
    table = f"\nconst char *const ut_mpi_wrapped_names[] = {{\n{names}    NULL\n}};\n"
    return "".join(map(write_wrapper, functions)) + table
