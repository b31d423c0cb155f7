/* Uses the global timers of every_macro.c. */
#include <Profile/Profiler.h>

TAU_GLOBAL_TIMER_EXTERNAL(solver)
TAU_GLOBAL_PHASE_EXTERNAL(stage);

void use_globals_elsewhere(void)
{
    int pass;

    TAU_GLOBAL_PHASE_START(stage);
    for (pass = 0; pass < 5; pass++) {
        TAU_GLOBAL_TIMER_START(solver);
        TAU_GLOBAL_TIMER_STOP();
    }
    TAU_GLOBAL_PHASE_STOP(stage);
}
