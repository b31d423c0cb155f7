"""Writes the wrappers of MPI's C functions."""

from functions import Function

WRAPPER = """
static int {wrapper}({declarations})
{{
    static struct ut_wrapped function = {descriptor};
    __typeof__(&{wrapper}) real = (__typeof__(real))ut_mpi_real({place}, UT_C);
    int result;

    if ({passes_by}) {{
        if (ut_process_is_off())
            return real({arguments});

        bool muted = ut_mute(true);

        result = real({arguments});
        ut_mute(muted);
        return result;
    }}
    {conversions}
    {body}
    return result;
}}
"""


def write_c_wrapper(function: Function, wrapper: str, place: int) -> str:
    declarations, arguments = [], []
    conversions = ["UT_UNUSED const enum ut_language language = UT_C;"]
    for number, (parameter, name) in enumerate(zip(function.prototype.parameters, function.names)):
        arguments.append(name or f"argument{number}")
        declarations.append(parameter.declare(arguments[-1]))
        if name and parameter.is_text:
            conversions.append(f"const size_t {name}_length = 0;")
    return WRAPPER.format(
        wrapper=wrapper,
        place=place,
        declarations=", ".join(declarations + ["..."] * function.prototype.variadic) or "void",
        descriptor=function.descriptor(),
        passes_by="false" if function.meaning.is_lifecycle else "!ut_process_wraps(UT_WRAP_MPI)",
        arguments=", ".join(arguments),
        conversions="\n    ".join(conversions),
        body=function.body(f"result = real({', '.join(arguments)});"),
    )
