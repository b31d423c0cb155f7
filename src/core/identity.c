#include "core/identity.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/memory.h"
#include "core/definitions.h"
#include "spool/writer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COMMAND_LINE_BYTES = UT_MAX_TEXT, MAX_ARGUMENTS = 1000, START_TIME_FIELD = 22 };

static uint64_t read_start_time(char *text, size_t size)
{
    ut_read_start("/proc/self/stat", text, size);

    /* Field 2 is the program's name in parentheses, and may hold spaces. */
    const char *at = strrchr(text, ')');

    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

static int64_t read_monotonic_shift(char *text, size_t size)
{
    static const char label[] = "monotonic";

    ut_read_start("/proc/self/timens_offsets", text, size);

    char *at = strstr(text, label);
    int64_t seconds = at ? strtoll(at + strlen(label), &at, 10) : 0;

    return at ? seconds * 1000000000 + strtoll(at, NULL, 10) : 0;
}

static void record_command_line(char *text, size_t size)
{
    const char *end = text + ut_read_start("/proc/self/cmdline", text, size);
    uint32_t place = 0;

    for (const char *word = text; word < end && place < MAX_ARGUMENTS; word += strlen(word) + 1) {
        struct ut_definition_key string = { .kind = UT_KIND_STRING };
        struct ut_definition_key argument = { .kind = UT_KIND_ARGUMENT, .numbers = { place++ } };

        argument.refs[0] = ut_id_of(ut_define_text(string, word, NULL));
        ut_define(argument, "", 0);
    }
}

static void read_identity(struct ut_process_identity *identity)
{
    char text[1024];

    gethostname(identity->host, sizeof identity->host - 1);
    ut_read_start("/proc/sys/kernel/random/boot_id", identity->boot_id, sizeof identity->boot_id);
    identity->boot_id[strcspn(identity->boot_id, "\n")] = '\0';
    identity->pid = (uint64_t)getpid();
    identity->start_time = read_start_time(text, sizeof text);
    identity->monotonic_shift_ns = read_monotonic_shift(text, sizeof text);
}

void ut_identity_record(void)
{
    char *text = ut_pages_alloc(COMMAND_LINE_BYTES);

    read_identity(&ut_spool_header->identity);
    if (text)
        record_command_line(text, COMMAND_LINE_BYTES);
    ut_pages_free(text, COMMAND_LINE_BYTES);
}

/* Containers on one host may repeat each other's process ids. */
uint64_t ut_identity_hash(void)
{
    struct ut_process_identity identity = { 0 };
    struct stat pid_space = { 0 };

    read_identity(&identity);
    stat("/proc/self/ns/pid", &pid_space);
    return ut_hash_bytes(pid_space.st_ino, &identity, sizeof identity);
}
