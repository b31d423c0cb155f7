#include "tool/import/tau/files.h"

#include "base/files.h"
#include "base/say.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct search {
    struct ut_tau_files *files;
    size_t counts[UT_TAU_MERGED + 1];
    bool is_past_limit, has_profiles;
};

/* The numbers in a file's name, before they are checked. */
struct name_numbers {
    long node, context, thread;
};

/* A '#' in the pattern stands for the next number. */
static bool matches(const char *name, const char *pattern, struct name_numbers *numbers)
{
    long *places[] = { &numbers->node, &numbers->context, &numbers->thread }, **next = places;

    *numbers = (struct name_numbers){ 0 };
    for (; *pattern; pattern++) {
        char *end = (char *)name + 1;

        if (*pattern == '#' ? !isdigit((unsigned char)name[*name == '-'])
                            : tolower((unsigned char)*name) != *pattern)
            return false;
        if (*pattern == '#')
            **next++ = strtol(name, &end, 10);
        name = end;
    }
    return *name == '\0';
}

static bool is_trace(const char *name)
{
    const char *ending = strrchr(name, '.');

    return ending && strcasecmp(ending, ".trc") == 0;
}

static enum ut_tau_scope scope_of(const char *name, struct name_numbers *numbers)
{
    return matches(name, "events.#.edf", numbers)         ? UT_TAU_DEFINITIONS
           : matches(name, "tautrace.#.#.#.trc", numbers) ? UT_TAU_THREAD
           : matches(name, "tau.#.trc", numbers)          ? UT_TAU_NODE
                                                          : UT_TAU_MERGED;
}

static void add(struct ut_tau_files *files, struct ut_tau_file file, const char *name)
{
    const char *directory = files->directory;
    bool is_here = strcmp(directory, ".") == 0;

    files->list.failed |=
        asprintf(&file.path, "%s%s%s", is_here ? "" : directory,
                 is_here || directory[strlen(directory) - 1] == '/' ? "" : "/", name) < 0;
    UT_PUSH(&files->list, file);
}

/* TAU writes -1 for a number that was not set. */
static bool take_number(uint32_t *target, long number, uint32_t if_unset)
{
    *target = number == -1 ? if_unset : (uint32_t)number;
    return number >= -1 && number < UT_TAU_NODES;
}

/* Names that start with a dot are what macOS puts beside each file. */
static bool consider(const char *name, void *context)
{
    struct search *search = context;
    struct name_numbers numbers;

    search->has_profiles |= matches(name, "profile.#.#.#", &numbers);

    struct ut_tau_file file = { .scope = scope_of(name, &numbers) };

    if (file.scope == UT_TAU_MERGED && (*name == '.' || !is_trace(name)))
        return true;
    if (file.scope != UT_TAU_MERGED && !(take_number(&file.id.node, numbers.node, UT_TAU_NO_NODE) &&
                                         take_number(&file.id.context, numbers.context, 0) &&
                                         take_number(&file.id.thread, numbers.thread, 0))) {
        ut_say("%s has a number past 65535, which TAU's records cannot hold", name);
        search->is_past_limit = true;
        return false;
    }
    search->counts[file.scope]++;
    add(search->files, file, name);
    return true;
}

int ut_tau_compare_thread_ids(const void *one, const void *other)
{
    const struct ut_tau_thread_id *a = one, *b = other;

    return a->node != b->node         ? UT_COMPARE(a->node, b->node)
           : a->context != b->context ? UT_COMPARE(a->context, b->context)
                                      : UT_COMPARE(a->thread, b->thread);
}

static int by_thread_id(const void *one, const void *other)
{
    const struct ut_tau_file *a = one, *b = other;
    int order = a->id.node == b->id.node && a->scope != b->scope ? UT_COMPARE(a->scope, b->scope)
                                                                 : ut_tau_compare_thread_ids(a, b);

    return order ? order : strcmp(b->path, a->path);
}

/* A merged file beside those of the nodes only repeats them. */
static void keep_those_of_nodes(struct ut_tau_files *files, enum ut_tau_scope scope,
                                struct ut_bytes *problems)
{
    struct ut_tau_file *list = files->list.items;
    size_t count = files->list.count, kept = 0;

    qsort(list, count, sizeof *list, by_thread_id);
    for (size_t i = 0; i < count; i++) {
        bool is_wanted = list[i].scope == scope || list[i].scope == UT_TAU_DEFINITIONS;
        bool is_twin = kept > 0 && list[kept - 1].scope == list[i].scope &&
                       ut_tau_compare_thread_ids(&list[kept - 1], &list[i]) == 0;

        if (is_wanted && !is_twin) {
            list[kept++] = list[i];
            continue;
        }
        if (list[i].scope != UT_TAU_MERGED)
            UT_BYTES_ADD_TEXT(problems, "%s is left out, since %s", list[i].path,
                              is_twin ? "another file has the same numbers"
                                      : "it is of an older run than the tautrace files");
        free(list[i].path);
    }
    files->list.count = kept;
}

static void empty_list(struct ut_tau_files *files)
{
    for (size_t i = 0; i < files->list.count; i++)
        free(files->list.items[i].path);
    files->list.count = 0;
}

/* Its definitions have its own name, or else the name that tau_merge gives them. */
static void take_merged(struct ut_tau_files *files, const char *path)
{
    char name[PATH_MAX], own[PATH_MAX], own_path[PATH_MAX];

    ut_path_format(name, "%s", basename(path));
    ut_path_format(own, "%.*s%s", (int)strlen(name) - 3, name,
                   isupper((unsigned char)name[strlen(name) - 1]) ? "EDF" : "edf");
    ut_path_format(own_path, "%s/%s", files->directory, own);
    empty_list(files);
    add(files, (struct ut_tau_file){ .scope = UT_TAU_DEFINITIONS },
        access(own_path, F_OK) == 0 ? own : "tau.edf");
    add(files, (struct ut_tau_file){ .scope = UT_TAU_MERGED }, name);
    files->is_merged = true;
}

static bool search_directory(struct ut_tau_files *files, struct ut_bytes *problems)
{
    struct search search = { .files = files };

    if (!ut_list_directory(files->directory, consider, &search) && !search.is_past_limit) {
        ut_say("cannot read %s: %s", files->directory, strerror(errno));
        return false;
    }
    if (search.is_past_limit || files->list.failed)
        return false;
    if (search.counts[UT_TAU_THREAD] + search.counts[UT_TAU_NODE] > 0) {
        keep_those_of_nodes(files, search.counts[UT_TAU_THREAD] ? UT_TAU_THREAD : UT_TAU_NODE,
                            problems);
        return true;
    }
    if (search.counts[UT_TAU_MERGED] > 1)
        ut_say("%s holds %zu merged traces; name one of them", files->directory,
               search.counts[UT_TAU_MERGED]);
    else if (search.counts[UT_TAU_MERGED] == 0)
        ut_say("%s holds no .trc file%s", files->directory,
               search.has_profiles ? "; TAU's profiles cannot be imported, only its traces" : "");
    for (struct ut_tau_file *file = files->list.items; search.counts[UT_TAU_MERGED] == 1; file++) {
        if (file->scope == UT_TAU_MERGED) {
            take_merged(files, file->path);
            return true;
        }
    }
    return false;
}

static bool take_file(struct ut_tau_files *files, const char *given)
{
    struct name_numbers numbers;

    if (!is_trace(given) || scope_of(basename(given), &numbers) != UT_TAU_MERGED) {
        ut_say("%s is not a merged trace; name its directory, %s", given, files->directory);
        return false;
    }
    take_merged(files, given);
    return true;
}

bool ut_tau_files_find(struct ut_tau_files *files, const char *given, struct ut_bytes *problems)
{
    size_t stem = (size_t)(basename(given) - given);
    struct stat status;

    *files = (struct ut_tau_files){ 0 };
    if (stat(given, &status) != 0) {
        ut_say("cannot read %s: %s", given, strerror(errno));
        return false;
    }
    files->directory = S_ISDIR(status.st_mode) ? strdup(given)
                       : stem                  ? strndup(given, stem)
                                               : strdup(".");

    bool found = files->directory && (S_ISDIR(status.st_mode) ? search_directory(files, problems)
                                                              : take_file(files, given));

    if (!files->directory || files->list.failed)
        ut_say("cannot read %s: %s", given, strerror(ENOMEM));
    return found && !files->list.failed;
}

void ut_tau_files_free(struct ut_tau_files *files)
{
    empty_list(files);
    UT_VECTOR_FREE(&files->list);
    free(files->directory);
}
