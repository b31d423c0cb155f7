/* A phase and an interval cover the same time as the thread's own regions. */
#include <unistd.h>
#include <unitrace.h>

int main(void)
{
    unitrace_interval request =
        unitrace_interval_begin(unitrace_region_define("request", __FILE__, __LINE__));

    unitrace_phase_switch(unitrace_region_define("warm up", __FILE__, __LINE__));
    usleep(20000);
    unitrace_begin("solve");
    usleep(60000);
    unitrace_end("solve");
    unitrace_interval_end(request);
    unitrace_phase_switch(0);
    return 0;
}
