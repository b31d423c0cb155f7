#include "real.h"

#include "code/next.h"

struct ut_real_functions ut_real;
atomic_bool ut_real_is_known;

static UT_THREAD_LOCAL volatile bool is_looking_up;

#define LOOK_UP(name, version)                                                                     \
    ut_real.name = (__typeof__(ut_real.name))ut_next_find("pthread_" #name, version);

bool ut_real_look_up(void)
{

    if (is_looking_up)
        return false;
    is_looking_up = true;
    UT_PTHREAD_FUNCTIONS(LOOK_UP)
    is_looking_up = false;
    ut_real_is_known = true;
    return true;
}

/* Early, because a look-up clears the message that dlerror() holds for the program. */
__attribute__((constructor(101))) static void look_up_at_start(void)
{
    if (!ut_real_is_known)
        ut_real_look_up();
}
