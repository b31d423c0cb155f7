#include "samples.h"

#include "figures.h"
#include "interval.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Between a start and a stop, only the monitor's thread touches this. */
static struct {
    char *path; /* absolute, since the program may change its directory before it starts again */
    int fd, error;
    struct stat identity;
    unitrace_usage start, previous;
} samples = { .fd = -1 };

/* The same text on every rank, so that the job warns once. */
static void warn_of_file(int error)
{
    char text[200];

    snprintf(text, sizeof text, "perfmon_report_RANK.dat cannot be written: %s", strerror(error));
    unitrace_warn(text);
}

/* The program may have closed the descriptor, and the number may be its own now. */
static bool file_is_ours(void)
{
    struct stat now;

    return fstat(samples.fd, &now) == 0 && now.st_dev == samples.identity.st_dev &&
           now.st_ino == samples.identity.st_ino;
}

/* Without stdio, whose buffer a forked child would write again. */
static void append(const char *text)
{
    if (!samples.error && !file_is_ours())
        samples.error = EBADF;
    while (*text && !samples.error) {
        ssize_t written = write(samples.fd, text, strlen(text));

        if (written > 0)
            text += written;
        else if (written == 0 || errno != EINTR)
            samples.error = written == 0 ? EIO : errno;
    }
}

/* Runs of three or more are ranges: 0,1,4-7,9. */
static void print_cpus(FILE *stream, const cpu_set_t *cpus, size_t size)
{
    const char *separator = "";

    for (size_t first = 0; first < CHAR_BIT * size; first++) {
        size_t last = first;

        if (!CPU_ISSET_S(first, size, cpus))
            continue;
        while (CPU_ISSET_S(last + 1, size, cpus))
            last++;
        fprintf(stream, "%s%zu", separator, first);
        if (last > first)
            fprintf(stream, "%c%zu", last - first == 1 ? ',' : '-', last);
        separator = ",";
        first = last;
    }
}

static void print_affinity(FILE *stream)
{
    enum { MOST_CPUS = 65536 };
    cpu_set_t *cpus = CPU_ALLOC(MOST_CPUS);

    if (cpus && sched_getaffinity(0, CPU_ALLOC_SIZE(MOST_CPUS), cpus) == 0)
        print_cpus(stream, cpus, CPU_ALLOC_SIZE(MOST_CPUS));
    else
        fputc('-', stream);
    CPU_FREE(cpus);
}

static void append_heading(int rank)
{
    char host[HOST_NAME_MAX + 1] = "-", *heading = NULL;
    size_t size;
    FILE *stream = open_memstream(&heading, &size);

    if (stream) {
        gethostname(host, sizeof host - 1);
        fprintf(stream, "# rank: %d nodename: %s core-affinity: ", rank, host);
        print_affinity(stream);
        fputs(" \n#rtime ptime gflops l1-hit memusage(MB) freeMem(MB)\n", stream);
    }
    if (stream && fclose(stream) == 0 && heading)
        append(heading);
    else
        samples.error = ENOMEM;
    free(heading);
}

static void append_row(const unitrace_usage *usage, void *unused)
{
    enum { COLUMNS = 6, DECIMALS = 6 };
    struct ut_perfmon_figures whole = ut_perfmon_figures(&samples.start, usage);
    struct ut_perfmon_figures recent = ut_perfmon_figures(&samples.previous, usage);
    const struct ut_perfmon_text cells[COLUMNS] = {
        ut_perfmon_text(whole.real_s, DECIMALS),
        ut_perfmon_text(whole.process_s, DECIMALS),
        ut_perfmon_text(recent.gflops, DECIMALS),
        ut_perfmon_text(recent.l1_hit_percent, DECIMALS),
        ut_perfmon_text(recent.virtual_mb, DECIMALS),
        ut_perfmon_text(recent.node_free_mb, DECIMALS),
    };
    char row[sizeof cells + 16];

    (void)unused;
    snprintf(row, sizeof row, " %s %s %s  %s %s %s\n", cells[0].characters, cells[1].characters,
             cells[2].characters, cells[3].characters, cells[4].characters, cells[5].characters);
    append(row);
    samples.previous = *usage;
}

static bool open_file(int rank)
{
    bool is_new = !samples.path;
    char name[40];

    snprintf(name, sizeof name, "perfmon_report_%d.dat", rank);
    samples.fd = open(is_new ? name : samples.path,
                      O_WRONLY | O_CREAT | O_CLOEXEC | (is_new ? O_TRUNC : O_APPEND), 0666);
    if (samples.fd < 0) {
        warn_of_file(errno);
        return false;
    }
    samples.error = fstat(samples.fd, &samples.identity) == 0 ? 0 : errno;
    if (is_new) {
        samples.path = realpath(name, NULL);
        append_heading(rank);
    }
    return true;
}

static void close_file(void)
{
    if (file_is_ours() && close(samples.fd) != 0 && !samples.error)
        samples.error = errno;
    samples.fd = -1;
    if (samples.error)
        warn_of_file(samples.error);
}

void ut_perfmon_start_samples(int rank, const unitrace_usage *start)
{
    struct ut_perfmon_interval interval = ut_perfmon_interval();

    if (interval.problem) {
        char text[200];

        snprintf(text, sizeof text, "PERFMON_INTERVAL='%.60s' %s", interval.text, interval.problem);
        unitrace_warn(text);
    }
    if (interval.ns == 0)
        return;
    samples.start = samples.previous = *start;
    if (samples.path) /* the time without samples is in no row */
        unitrace_usage_read(&samples.previous);
    if (!open_file(rank))
        return;
    if (samples.error) {
        close_file();
    } else if (!unitrace_monitor_listen(interval.ns, append_row, NULL)) {
        unitrace_warn("PERFMON_INTERVAL is ignored, since the monitor's thread cannot start");
        close_file();
    }
}

void ut_perfmon_stop_samples(void)
{
    if (samples.fd < 0)
        return;
    unitrace_monitor_listen(0, NULL, NULL);
    close_file();
}
