/* Google's pprof format: profile.proto in gzip. docs/reference/export.md describes the mapping. */
#include "base/say.h"
#include "tool/export/export.h"
#include "tool/export/gzip.h"
#include "tool/export/location_tree.h"
#include "tool/export/names.h"
#include "tool/export/pprof/frames.h"
#include "tool/export/pprof/plan.h"
#include "tool/export/protobuf.h"

#include <stdlib.h>

/* The fields of profile.proto. */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE };
enum { PROFILE_TIME_NANOS = 9, PROFILE_DURATION_NANOS, PROFILE_DEFAULT_SAMPLE_TYPE = 14 };
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATION_ID = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STR, LABEL_NUM, LABEL_NUM_UNIT };

/* A sample's values. */
enum { CALLS, TIME, FIRST_METRIC };

struct writer {
    const struct ut_profile *profile;
    struct ut_pprof_plan plan;
    struct ut_pprof_frames frames;
    struct ut_gzip gzip;
    struct ut_bytes out;    /* fields of the profile's message that are not yet written */
    struct ut_bytes labels; /* the fields that end each sample of the current location */
    size_t sample_count;
};

static size_t value_count(const struct writer *writer)
{
    return FIRST_METRIC + writer->plan.metrics.count;
}

static const struct ut_pprof_metric *metric_at(const struct writer *writer, size_t value)
{
    return &writer->plan.metrics.items[value - FIRST_METRIC];
}

/* The user chooses a type by its name, so the names must differ. */
static void put_type(struct writer *writer, struct ut_catalog *names, const char *name,
                     const char *unit)
{
    uint32_t distinct = ut_export_add_distinct(names, ut_export_name(name));
    size_t type = ut_protobuf_begin(&writer->out, PROFILE_SAMPLE_TYPE);

    if (distinct == UT_NO_TEXT) {
        writer->out.failed = true;
        return;
    }
    ut_pprof_put_text(&writer->out, &writer->frames, VALUE_TYPE_TYPE,
                      ut_numbered_text(names, distinct));
    ut_pprof_put_text(&writer->out, &writer->frames, VALUE_TYPE_UNIT, unit);
    ut_protobuf_end(&writer->out, type);
}

/* pprof prints a unit right after the number, where "e-3 J" reads as its exponent. */
static void put_unit(struct ut_bytes *text, const struct ut_metric *metric, int exponent)
{
    const char *unit =
        metric->type == UT_METRIC_EVENT && !ut_unit_is_named(metric->unit) ? "" : metric->unit;

    if (exponent != 0)
        ut_bytes_printf(text, "e%d%s%s", exponent, *unit ? " " : "", unit);
    else
        ut_bytes_printf(text, "%s", *unit ? unit : "count");
}

static void put_types(struct writer *writer)
{
    struct ut_catalog names = { 0 };
    struct ut_bytes unit = { 0 };

    put_type(writer, &names, "calls", "count");
    put_type(writer, &names, "time", "nanoseconds");
    for (size_t i = FIRST_METRIC; i < value_count(writer); i++) {
        const struct ut_metric *metric = &writer->profile->metrics.items[metric_at(writer, i)->id];

        unit.size = 0;
        put_unit(&unit, metric, metric_at(writer, i)->exponent);
        put_type(writer, &names, metric->name, ut_bytes_text(&unit));
    }
    ut_pprof_put_text(&writer->out, &writer->frames, PROFILE_DEFAULT_SAMPLE_TYPE, "time");
    writer->out.failed |= unit.failed;
    ut_bytes_free(&unit);
    ut_catalog_free(&names);
}

static bool write_sample(struct writer *writer, uint32_t path, const int64_t *values)
{
    struct ut_bytes *out = &writer->out;
    bool is_empty = true;

    for (size_t i = 0; i < value_count(writer); i++)
        is_empty &= values[i] == 0;
    if (is_empty)
        return true;

    size_t sample = ut_protobuf_begin(out, PROFILE_SAMPLE);
    size_t list = ut_protobuf_begin(out, SAMPLE_LOCATION_ID);

    ut_pprof_put_stack(out, &writer->frames, path);
    ut_protobuf_end(out, list);
    list = ut_protobuf_begin(out, SAMPLE_VALUE);
    for (size_t i = 0; i < value_count(writer); i++)
        ut_protobuf_element(out, (uint64_t)values[i]);
    ut_protobuf_end(out, list);
    ut_bytes_put(out, writer->labels.data, writer->labels.size);
    ut_protobuf_end(out, sample);
    writer->sample_count++;
    return ut_gzip_drain(&writer->gzip, out);
}

static int64_t limited(uint64_t count)
{
    return (int64_t)UT_MIN(count, INT64_MAX);
}

static bool write_sums(struct writer *writer)
{
    const struct ut_profile *profile = writer->profile;
    int64_t *values = calloc(value_count(writer), sizeof *values);
    bool written = values != NULL;

    for (uint32_t path = 0; written && path < profile->paths.count; path++) {
        values[CALLS] = limited(profile->paths.items[path].sums.visits);
        values[TIME] = limited(profile->paths.items[path].sums.exclusive_ns);
        for (size_t i = FIRST_METRIC; i < value_count(writer); i++) {
            const struct ut_pprof_metric *metric = metric_at(writer, i);

            values[i] =
                ut_pprof_value(metric, profile->metrics.items[metric->id].of_paths[path].exclusive);
        }
        written = write_sample(writer, path, values);
    }
    free(values);
    return written;
}

/* Without a unit, pprof would drop the number 0. */
static void put_number_label(struct writer *writer, const char *key, uint32_t number)
{
    size_t label = ut_protobuf_begin(&writer->labels, SAMPLE_LABEL);

    ut_pprof_put_text(&writer->labels, &writer->frames, LABEL_KEY, key);
    ut_protobuf_varint(&writer->labels, LABEL_NUM, number);
    ut_pprof_put_text(&writer->labels, &writer->frames, LABEL_NUM_UNIT, "count");
    ut_protobuf_end(&writer->labels, label);
}

static bool set_labels(struct writer *writer, const struct ut_location *location)
{
    writer->labels.size = 0;
    put_number_label(writer, "rank", location->rank);
    if (writer->profile->children.count > 0)
        put_number_label(writer, "process", location->process);
    put_number_label(writer, "thread", location->thread);

    size_t label = ut_protobuf_begin(&writer->labels, SAMPLE_LABEL);

    ut_pprof_put_text(&writer->labels, &writer->frames, LABEL_KEY, "host");
    ut_pprof_put_text(&writer->labels, &writer->frames, LABEL_STR, location->host);
    ut_protobuf_end(&writer->labels, label);
    return !writer->labels.failed;
}

/* Gives the values of one node after the other, or NULL. */
static int64_t *measure(const struct writer *writer, struct ut_location_tree *tree,
                        const struct ut_location_content *content)
{
    size_t width = value_count(writer);
    int64_t *values = calloc(tree->count * width + 1, sizeof *values);

    if (!values)
        return NULL;
    ut_location_tree_measure_time(tree);
    for (uint32_t node = 0; node < tree->count; node++) {
        values[node * width + CALLS] = limited(tree->nodes[node].visits);
        values[node * width + TIME] = (int64_t)UT_MIN(tree->nodes[node].exclusive, 0x1p62L);
    }
    for (size_t i = FIRST_METRIC; i < width; i++) {
        const struct ut_pprof_metric *metric = metric_at(writer, i);

        ut_location_tree_measure(tree, writer->profile, content, metric->id);
        for (uint32_t node = 0; node < tree->count; node++)
            values[node * width + i] = ut_pprof_value(metric, tree->nodes[node].exclusive);
    }
    return values;
}

static bool write_location(struct writer *writer, const struct ut_location *location)
{
    struct ut_location_content content;
    struct ut_location_tree tree = { 0 };
    bool is_loaded = ut_location_read(location, &content) &&
                     ut_location_tree_build(&tree, writer->profile, &content);
    int64_t *values = is_loaded ? measure(writer, &tree, &content) : NULL;
    bool written = values && set_labels(writer, location);

    for (uint32_t node = 0; written && node < tree.count; node++)
        written = write_sample(writer, content.rows.items[node].path,
                               &values[node * value_count(writer)]);
    free(values);
    ut_location_tree_free(&tree);
    ut_location_content_free(&content);
    return written;
}

static bool write_samples(struct writer *writer)
{
    if (!writer->plan.keeps_locations)
        return write_sums(writer);
    for (size_t i = 0; i < writer->profile->locations.count; i++) {
        if (!write_location(writer, &writer->profile->locations.items[i]))
            return false;
    }
    return true;
}

static bool write_profile(struct writer *writer)
{
    const struct ut_profile *profile = writer->profile;

    ut_pprof_frames_define(&writer->frames, profile, &writer->plan.deep, &writer->out);
    put_types(writer);
    ut_protobuf_varint(&writer->out, PROFILE_TIME_NANOS, profile->job.start_real_ns);
    ut_protobuf_varint(&writer->out, PROFILE_DURATION_NANOS, profile->job.wall_ns);
    if (!ut_gzip_drain(&writer->gzip, &writer->out) || !write_samples(writer))
        return false;
    ut_pprof_put_text_table(&writer->out, &writer->frames);
    return ut_gzip_drain(&writer->gzip, &writer->out);
}

bool ut_export_pprof(const struct ut_profile *profile, const struct ut_export_options *options)
{
    struct ut_new_file file;

    if (!ut_new_file_open(&file, options->output))
        return false;

    struct writer writer = { .profile = profile };
    bool done = ut_gzip_begin(&writer.gzip, &file) && ut_pprof_plan_make(&writer.plan, profile) &&
                write_profile(&writer);

    done = ut_gzip_end(&writer.gzip, done);
    ut_pprof_plan_free(&writer.plan);
    ut_pprof_frames_free(&writer.frames);
    ut_bytes_free(&writer.out);
    ut_bytes_free(&writer.labels);
    if (!ut_new_file_finish(&file, done))
        return false;
    ut_deep_stacks_warn(&writer.plan.deep);
    ut_say("wrote %zu sample%s to %s%s", writer.sample_count, writer.sample_count == 1 ? "" : "s",
           file.path,
           writer.plan.keeps_locations
               ? ""
               : ", summed over ranks and threads, since the stacks are too deep to repeat");
    return true;
}
