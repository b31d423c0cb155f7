#include "runtime/identity.h"

#include "base/files.h"
#include "base/hash.h"
#include "base/memory.h"
#include "core/texts.h"
#include "model/identity.h"
#include "spool/writer.h"

#include <string.h>
#include <sys/stat.h>

enum { COMMAND_LINE_BYTES = UT_MAX_TEXT, MAX_ARGUMENTS = 1000 };

static void record_command_line(char *text, size_t size)
{
    const char *end = text + ut_read_start("/proc/self/cmdline", text, size);
    uint32_t place = 0;

    for (const char *word = text; word < end && place < MAX_ARGUMENTS; word += strlen(word) + 1) {
        struct ut_definition_key string = { .kind = UT_KIND_STRING };
        struct ut_definition_key key = { .kind = UT_KIND_ARGUMENT, .argument.position = place++ };

        key.argument.string = ut_id_of(ut_define_text(string, word, NULL));
        ut_define(key, "", 0);
    }
}

void ut_identity_record(void)
{
    char *text = ut_pages_alloc(COMMAND_LINE_BYTES);

    ut_identity_read(&ut_spool_header->identity);
    if (text)
        record_command_line(text, COMMAND_LINE_BYTES);
    ut_pages_free(text, COMMAND_LINE_BYTES);
}

/* Containers on one host may repeat each other's process ids. */
uint64_t ut_identity_hash(void)
{
    struct ut_process_identity identity = { 0 };
    struct stat pid_space = { 0 };

    ut_identity_read(&identity);
    stat("/proc/self/ns/pid", &pid_space);
    return ut_hash_bytes(pid_space.st_ino, &identity, sizeof identity);
}
