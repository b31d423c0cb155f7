/* The commands of `unitrace`. Each gets its own name as argv[0] and returns the exit status. */
#ifndef UT_COMMAND_H
#define UT_COMMAND_H

enum { UT_EXIT_DONE, UT_EXIT_FAILED, UT_EXIT_USAGE };

int ut_command_run(int argc, char **argv);
int ut_command_report(int argc, char **argv);

/* Says what getopt_long has refused; `option` is what it returned. Returns UT_EXIT_USAGE. */
int ut_refuse_option(char **argv, int option);

#endif
