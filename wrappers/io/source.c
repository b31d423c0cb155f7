/* What the I/O wrappers do when recording starts, and after a fork. */
#include "core/source.h"
#include "code/linkage.h"
#include "core/warn.h"
#include "counting.h"

/* The default must not make a program start early that would only call exec, nor warn about one
 * that loads the library late. */
static bool is_asked_for(void)
{
    return ut_settings.wrap_was_given && ut_settings.wrap & UT_WRAP_IO;
}

static void warn_if_bypassed(UT_UNUSED bool awaits_job)
{
    if (is_asked_for() && ut_linkage_comes_from_libc("pwritev"))
        ut_warn("I/O goes straight to the C library and is not recorded. Link the program itself "
                "with -lunitrace before -lc, or start it with 'unitrace run'");
}

/* To the child, they are files whose opening was not seen. */
static void forget_descriptors(void)
{
    ut_io_forget_range(0, UINT32_MAX);
}

static bool starts_early(UT_UNUSED bool is_system_tool)
{
    return is_asked_for();
}

struct ut_source ut_io_source = { .state_size = sizeof(struct ut_io_known_places),
                                  .starts_early = starts_early,
                                  .start = warn_if_bypassed,
                                  .fork_child = forget_descriptors };
