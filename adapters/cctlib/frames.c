/* The names along a context. */
#include "contexts.h"

static _Atomic(FILE *) client_log;

unitrace_place cct_place_of(const struct cct_node *node)
{
    unitrace_place place = { "", "", 0 };

    if (node->place)
        return *node->place;
    unitrace_region_describe(unitrace_path_region(node->path), &place);
    return place;
}

size_t unitrace_cct_frames(uint32_t handle, struct unitrace_cct_frame *frames, size_t room)
{
    CCT_CALL(call);
    const struct cct_node *node = call.is_nested ? NULL : cct_node_of(handle);
    size_t count = 0;

    for (; node && count < room; node = node->parent) {
        unitrace_place place = cct_place_of(node);

        frames[count++] = (struct unitrace_cct_frame){ place.name, place.file, (uint32_t)place.line,
                                                       node->handle };
    }
    return count;
}

void unitrace_cct_set_log(FILE *log)
{
    client_log = log;
}

void unitrace_cct_print(uint32_t handle, size_t most_frames)
{
    CCT_CALL(call);
    const struct cct_node *node = call.is_nested ? NULL : cct_node_of(handle);
    FILE *log = client_log;

    if (!node)
        return;
    log = log ? log : stderr;
    flockfile(log); /* keeps the lines of one context together */
    for (; node && most_frames-- > 0; node = node->parent) {
        unitrace_place place = cct_place_of(node);

        fprintf(log, "%u:%s:%s:%d\n", node->handle, place.name, place.file, place.line);
    }
    funlockfile(log);
}
