/* Pairs of names that differ only past every limit. The second of each is used twice. */
#include <string.h>
#include <unitrace.h>
#include <unitrace_tools.h>

enum { LENGTH = 40000 };

static const char *long_name(char letter, int number)
{
    static char name[LENGTH + 1];

    memset(name, letter, LENGTH);
    name[LENGTH - 1] = (char)('0' + number);
    return name;
}

int main(void)
{
    for (int number = 1; number <= 2; number++) {
        unitrace_region labelled = unitrace_region_define(number == 1 ? "one" : "two", NULL, 0);

        unitrace_region_label(labelled, long_name('l', number), NULL);
        for (int i = 0; i < number; i++) {
            unitrace_begin(long_name('r', number));
            unitrace_end(long_name('r', number));
            unitrace_enter(labelled);
            unitrace_leave(labelled);
            unitrace_counter_record(unitrace_counter_define(long_name('c', number), NULL), 1);
        }
        unitrace_snapshot(long_name('s', number));
    }
    return 0;
}
