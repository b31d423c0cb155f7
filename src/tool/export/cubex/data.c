/* The index lists nodes of the call tree. For each, the data have a row with a value for every
 * location. The profile is stored by location, so its values are gathered and sorted first. */
#include "tool/export/cubex/data.h"

#include "base/floats.h"
#include "tool/export/location_tree.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct value {
    uint32_t node, column;
    uint64_t bits;
};

struct matrix {
    const struct ut_cubex_layout *layout;
    const struct ut_cubex_metric *metric;
    uint64_t blank;                        /* the bits that stand for no value */
    struct UT_VECTOR(struct value) values; /* of the others */
    struct ut_ids rows;                    /* the nodes that have one */
};

static uint64_t seconds(long double nanoseconds)
{
    return ut_bits_of((double)nanoseconds / 1e9);
}

static uint64_t value_of(const struct matrix *matrix, const struct ut_profile_row *row,
                         long double measured)
{
    bool is_timed = row->min_ns <= row->max_ns;

    switch (matrix->metric->kind) {
    case UT_CUBEX_VISITS:
        return row->visits;
    case UT_CUBEX_TIME:
        return seconds(measured);
    case UT_CUBEX_MIN_TIME:
        return is_timed ? seconds(row->min_ns) : matrix->blank;
    case UT_CUBEX_MAX_TIME:
        return is_timed ? seconds(row->max_ns) : matrix->blank;
    case UT_CUBEX_STATISTIC:
        return row->statistics.of[matrix->metric->id];
    case UT_CUBEX_EVENT:
        return measured < 0x1p64L ? (uint64_t)measured : UINT64_MAX;
    default:
        return isfinite((double)measured) ? ut_bits_of((double)measured) : matrix->blank;
    }
}

/* Leaves the tree empty if the rows have the metric. */
static bool measure(struct ut_location_tree *tree, const struct matrix *matrix,
                    struct ut_location_content *content)
{
    const struct ut_profile *profile = matrix->layout->profile;
    enum ut_cubex_kind kind = matrix->metric->kind;

    if (kind != UT_CUBEX_TIME && kind != UT_CUBEX_EVENT && kind != UT_CUBEX_USER)
        return true;
    if (!ut_location_tree_build(tree, profile, content))
        return false;
    if (kind == UT_CUBEX_TIME)
        ut_location_tree_measure_time(tree);
    else
        ut_location_tree_measure(tree, profile, content, matrix->metric->id);
    return true;
}

static bool gather(struct matrix *matrix, uint32_t column)
{
    const struct ut_cubex_layout *layout = matrix->layout;
    struct ut_location_content content;
    struct ut_location_tree tree = { 0 };
    bool is_loaded = ut_location_read(layout->columns.items[column].location, &content) &&
                     measure(&tree, matrix, &content);

    for (size_t i = 0; is_loaded && i < content.rows.count; i++) {
        const struct ut_profile_row *row = &content.rows.items[i];
        struct value value = { layout->added_roots +
                                   layout->profile->paths.items[row->path].position,
                               column,
                               value_of(matrix, row, tree.nodes ? tree.nodes[i].exclusive : 0) };

        if (value.bits != matrix->blank)
            UT_PUSH(&matrix->values, value);
    }
    ut_location_tree_free(&tree);
    ut_location_content_free(&content);
    return is_loaded && !matrix->values.failed;
}

static int by_node(const void *one, const void *other)
{
    return UT_COMPARE(((const struct value *)one)->node, ((const struct value *)other)->node);
}

/* Readers take a missing row for zeros, so a metric with another blank needs every row. */
static bool list_rows(struct matrix *matrix)
{
    const struct value *values = matrix->values.items;
    size_t count = matrix->values.count, next = 0;

    UT_VECTOR_SORT(&matrix->values, by_node);
    for (uint32_t node = 0; node < matrix->layout->node_count; node++) {
        size_t first = next;

        while (next < count && values[next].node == node)
            next++;
        if (next > first || matrix->blank != 0)
            UT_PUSH(&matrix->rows, node);
    }
    return !matrix->rows.failed;
}

static bool write_index(struct ut_tar *tar, const struct matrix *matrix, const char *name)
{
    static const char marker[] = "CUBEX.INDEX";
    const uint32_t byte_order = 1;
    const uint16_t version = 0;
    const uint8_t sparse = 1;
    struct ut_bytes index = { 0 };

    ut_bytes_put(&index, marker, strlen(marker));
    ut_bytes_put_u32(&index, byte_order);
    ut_bytes_put(&index, &version, sizeof version);
    ut_bytes_put(&index, &sparse, sizeof sparse);
    ut_bytes_put_u32(&index, (uint32_t)matrix->rows.count);
    ut_bytes_put(&index, matrix->rows.items, matrix->rows.count * sizeof *matrix->rows.items);

    bool written = ut_tar_add_bytes(tar, name, &index);

    ut_bytes_free(&index);
    return written;
}

static bool write_rows(struct ut_tar *tar, const struct matrix *matrix, const char *name)
{
    static const char marker[] = "CUBEX.DATA";
    const struct value *value = matrix->values.items;
    const struct value *end = value + matrix->values.count;
    size_t width = matrix->layout->columns.count;
    size_t height = matrix->rows.count;
    uint64_t *row = calloc(width + 1, sizeof *row);
    bool written = row && ut_tar_add(tar, name, strlen(marker) + height * width * sizeof *row) &&
                   ut_tar_write(tar, marker, strlen(marker));

    for (size_t i = 0; written && i < height; i++) {
        for (size_t column = 0; column < width; column++)
            row[column] = matrix->blank;
        for (; value < end && value->node == matrix->rows.items[i]; value++)
            row[value->column] = value->bits;
        written = ut_tar_write(tar, row, width * sizeof *row);
    }
    free(row);
    return written;
}

bool ut_cubex_write_data(struct ut_tar *tar, const struct ut_cubex_layout *layout, uint32_t metric)
{
    struct matrix matrix = { .layout = layout, .metric = &layout->metrics.items[metric] };
    char index[32], data[32];
    bool written = true;

    if (matrix.metric->kind == UT_CUBEX_MIN_TIME)
        matrix.blank = ut_bits_of(DBL_MAX);
    snprintf(index, sizeof index, "%" PRIu32 ".index", metric);
    snprintf(data, sizeof data, "%" PRIu32 ".data", metric);
    for (uint32_t column = 0; written && column < layout->columns.count; column++)
        written = gather(&matrix, column);
    if (written && matrix.values.count > 0)
        written = list_rows(&matrix) && write_index(tar, &matrix, index) &&
                  write_rows(tar, &matrix, data);
    UT_VECTOR_FREE(&matrix.values);
    UT_VECTOR_FREE(&matrix.rows);
    return written;
}
