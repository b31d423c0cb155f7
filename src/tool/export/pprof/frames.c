#include "tool/export/pprof/frames.h"

#include "tool/export/names.h"
#include "tool/export/protobuf.h"

/* The fields of profile.proto. */
enum { PROFILE_MAPPING = 3, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING_TABLE };
enum { MAPPING_ID = 1, MAPPING_FILENAME = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINES = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING_ID, LOCATION_LINE = 4 };
enum { LINE_FUNCTION_ID = 1, LINE_LINE };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILENAME = 4, FUNCTION_START_LINE };

enum { THE_MAPPING = 1 };

struct frame {
    const char *name, *file;
    uint32_t line, start_line;
};

static uint32_t add_text(struct ut_bytes *target, struct ut_pprof_frames *frames, const char *text)
{
    struct ut_bytes printable = { 0 };

    ut_put_printable(&printable, text);

    uint32_t number = ut_text_number(&frames->texts, ut_bytes_text(&printable));

    target->failed |= printable.failed || number == UT_NO_TEXT;
    ut_bytes_free(&printable);
    return number;
}

void ut_pprof_put_text(struct ut_bytes *target, struct ut_pprof_frames *frames, uint32_t field,
                       const char *text)
{
    ut_protobuf_varint(target, field, add_text(target, frames, text));
}

/* It says that all is resolved, or pprof would look for the executable to do that. */
static void put_mapping(struct ut_bytes *target, struct ut_pprof_frames *frames)
{
    size_t mapping = ut_protobuf_begin(target, PROFILE_MAPPING);

    ut_protobuf_varint(target, MAPPING_ID, THE_MAPPING);
    ut_pprof_put_text(target, frames, MAPPING_FILENAME, frames->profile->program);
    for (uint32_t field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
        ut_protobuf_varint(target, field, true);
    ut_protobuf_end(target, mapping);
}

/* A function has no system name, since pprof would then cut brackets out of its name. */
static uint64_t obtain_function(struct ut_bytes *target, struct ut_pprof_frames *frames,
                                uint32_t name, const struct frame *frame)
{
    uint32_t file = add_text(target, frames, frame->file);
    struct ut_map_slot *slot =
        target->failed ? NULL : ut_map_obtain(&frames->functions, (uint64_t)name << 32 | file);

    if (!slot) {
        target->failed = true;
        return 0;
    }
    if (slot->number == 0) {
        size_t function = ut_protobuf_begin(target, PROFILE_FUNCTION);

        slot->number = frames->functions.count;
        ut_protobuf_varint(target, FUNCTION_ID, slot->number);
        ut_protobuf_varint(target, FUNCTION_NAME, name);
        ut_protobuf_varint(target, FUNCTION_FILENAME, file);
        ut_protobuf_varint(target, FUNCTION_START_LINE, frame->start_line);
        ut_protobuf_end(target, function);
    }
    return slot->number;
}

static void put_frame(struct ut_bytes *target, struct ut_pprof_frames *frames, struct frame frame)
{
    uint32_t name = add_text(target, frames, ut_export_name(frame.name));
    uint64_t function = obtain_function(target, frames, name, &frame);
    size_t location = ut_protobuf_begin(target, PROFILE_LOCATION);

    UT_PUSH(&frames->names, name);
    ut_protobuf_varint(target, LOCATION_ID, frames->names.count);
    ut_protobuf_varint(target, LOCATION_MAPPING_ID, THE_MAPPING);

    size_t line = ut_protobuf_begin(target, LOCATION_LINE);

    ut_protobuf_varint(target, LINE_FUNCTION_ID, function);
    ut_protobuf_varint(target, LINE_LINE, frame.line);
    ut_protobuf_end(target, line);
    ut_protobuf_end(target, location);
}

void ut_pprof_frames_define(struct ut_pprof_frames *frames, const struct ut_profile *profile,
                            const struct ut_deep_stacks *deep, struct ut_bytes *target)
{
    *frames = (struct ut_pprof_frames){ .profile = profile, .deep = deep };
    add_text(target, frames, ""); /* text 0 must be empty */
    put_mapping(target, frames);
    UT_FOR_EACH(region, profile->regions) {
        put_frame(target, frames,
                  (struct frame){ region->name, region->file, region->line, region->line });
    }
    UT_FOR_EACH(site, profile->sites) {
        put_frame(target, frames,
                  (struct frame){ site->function, site->line ? site->place : "", site->line, 0 });
    }
    if (deep->cut_paths > 0)
        put_frame(target, frames, (struct frame){ UT_STACK_GAP_NAME, "", 0, 0 });
    target->failed |= frames->names.failed;
}

void ut_pprof_frames_free(struct ut_pprof_frames *frames)
{
    ut_catalog_free(&frames->texts);
    ut_map_free(&frames->functions);
    UT_VECTOR_FREE(&frames->names);
}

/* A site in the caller's own code stands for the caller, and gives it the line of the call. Other
 * sites are in functions that the call path does not show, so they are further frames. */
static void put_caller(struct ut_bytes *target, const struct ut_pprof_frames *frames,
                       uint32_t caller, uint32_t site)
{
    const uint32_t *names = frames->names.items;

    for (; site != UT_NO_SITE; site = ut_profile_site(frames->profile, site)->host) {
        uint64_t frame = (uint64_t)frames->profile->regions.count + site;

        ut_protobuf_element(target, frame + 1);
        if (names[frame] == names[caller])
            return;
    }
    ut_protobuf_element(target, (uint64_t)caller + 1);
}

void ut_pprof_put_stack(struct ut_bytes *target, const struct ut_pprof_frames *frames,
                        uint32_t path)
{
    const struct ut_path *callee = &frames->profile->paths.items[path];

    ut_protobuf_element(target, (uint64_t)callee->region + 1);
    if (ut_stack_is_cut(frames->deep, callee)) {
        callee = &frames->profile->paths.items[frames->deep->last_kept[path]];
        ut_protobuf_element(target, frames->names.count);
        ut_protobuf_element(target, (uint64_t)callee->region + 1);
    }
    while (callee->parent != UT_NO_PARENT) {
        const struct ut_path *caller = &frames->profile->paths.items[callee->parent];

        put_caller(target, frames, caller->region, callee->site);
        callee = caller;
    }
}

void ut_pprof_put_text_table(struct ut_bytes *target, const struct ut_pprof_frames *frames)
{
    for (uint32_t i = 0; i < ut_catalog_size(&frames->texts); i++)
        ut_protobuf_string(target, PROFILE_STRING_TABLE, ut_numbered_text(&frames->texts, i));
}
