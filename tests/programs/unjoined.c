/* Visits the region that its argument names, and ends like a rank that is killed before its job has
 * a directory. Only what the launcher has told it then ties it to the other ranks. */
#include <unistd.h>
#include <unitrace.h>

int main(int argc, char **argv)
{
    unitrace_begin(argv[argc - 1]);
    unitrace_end(argv[argc - 1]);
    _exit(0);
}
