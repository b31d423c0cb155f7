/* What the pthread wrappers do when recording starts, and after a fork. */
#include "core/source.h"
#include "base/text.h"
#include "code/linkage.h"
#include "core/warn.h"
#include "real.h"
#include "run/settings.h"

/* Before glibc 2.34, libpthread is a library of its own, and a link line may put it before us.
 * If even the C library comes before us, we were loaded late, and the link line is not at fault. */
static void warn_if_bypassed(UT_UNUSED bool awaits_job)
{
    const char *rival = ut_linkage_rival("pthread_create", NULL);

    if (ut_settings.wrap & UT_WRAP_PTHREAD && rival && ut_starts_with(rival, "libpthread") &&
        !ut_linkage_comes_from_libc("pwritev"))
        ut_warn("pthread calls go straight to %s and are not recorded. Link with -lunitrace before "
                "-lpthread, or start the program with 'unitrace run'",
                rival);
}

struct ut_source ut_pthread_source = { .start = warn_if_bypassed,
                                       .fork_child = ut_pthread_free_spare_lock };
