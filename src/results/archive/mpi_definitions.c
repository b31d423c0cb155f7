/* Writes the global definitions of MPI's objects. */
#include "results/archive/definition_writer.h"

#include <stdio.h>
#include <string.h>

void ut_write_mpi_groups(struct ut_definition_writer *writer)
{
    for (uint32_t rank = 0; rank < writer->ranks; rank++)
        UT_PUSH(&writer->members, ut_location_id(rank, 0));
    write_group(writer, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI);

    EACH(id, UT_KIND_GROUP) {
        struct ut_cursor runs = { ut_catalog_bytes(writer->catalog, id),
                                  ut_catalog_entry(writer->catalog, id)->size, false };
        OTF2_GroupType type = runs.left ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_SELF;

        while (runs.left > 0) {
            struct ut_rank_run run;

            ut_cursor_copy(&runs, &run, sizeof run);
            for (int64_t i = 0; i < run.count && i < writer->ranks; i++)
                UT_PUSH(&writer->members, (uint64_t)(run.first + i * run.stride));
        }
        write_group(writer, UT_FIRST_MPI_GROUP + ordinal(writer, id), type, OTF2_PARADIGM_MPI);
    }
}

void ut_write_communicators(struct ut_definition_writer *writer)
{
    EACH(id, UT_KIND_COMM) {
        struct ut_definition_key key = ut_catalog_entry(writer->catalog, id)->key;
        OTF2_StringRef name = string(writer, ut_catalog_value(writer->catalog, id));
        OTF2_GroupRef group = UT_FIRST_MPI_GROUP + ordinal(writer, key.comm.group);
        OTF2_CommRef parent = ordinal(writer, key.comm.parent);

        if (key.comm.other_group)
            WRITE(InterComm, ordinal(writer, id), name, group,
                  UT_FIRST_MPI_GROUP + ordinal(writer, key.comm.other_group), parent,
                  OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS);
        else
            WRITE(Comm, ordinal(writer, id), name, group, parent,
                  OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS);
    }
}

void ut_write_windows(struct ut_definition_writer *writer)
{
    EACH(id, UT_KIND_RMA_WINDOW) {
        OTF2_StringRef name = string(writer, ut_catalog_value(writer->catalog, id));

        WRITE(RmaWin, ordinal(writer, id), name,
              ordinal(writer, ut_catalog_key(writer->catalog, id)->window.comm),
              OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    }
}

static uint8_t read_grid(const struct ut_definition_writer *writer, uint32_t id,
                         struct ut_dimension *dimensions)
{
    size_t count =
        UT_MIN(ut_catalog_entry(writer->catalog, id)->size / sizeof *dimensions, UT_MAX_DIMENSIONS);

    memcpy(dimensions, ut_catalog_bytes(writer->catalog, id), count * sizeof *dimensions);
    return (uint8_t)count;
}

/* MPI numbers a grid's ranks with the last dimension running fastest. */
static void write_coordinates(struct ut_definition_writer *writer, uint32_t id)
{
    struct ut_dimension dimensions[UT_MAX_DIMENSIONS];
    uint32_t coordinates[UT_MAX_DIMENSIONS] = { 0 };
    uint8_t count = read_grid(writer, id, dimensions);
    int turning = 0;

    for (uint32_t rank = 0; turning >= 0 && rank < writer->ranks; rank++) {
        WRITE(CartCoordinate, ordinal(writer, id), rank, count, coordinates);
        for (turning = count - 1;
             turning >= 0 && ++coordinates[turning] >= dimensions[turning].size; turning--)
            coordinates[turning] = 0;
    }
}

void ut_write_grids(struct ut_definition_writer *writer)
{
    struct ut_dimension dimensions[UT_MAX_DIMENSIONS];
    OTF2_CartDimensionRef own[UT_MAX_DIMENSIONS], next = 0;
    char name[32];

    EACH(id, UT_KIND_GRID) {
        uint8_t count = read_grid(writer, id, dimensions);
        uint32_t comm = ut_catalog_key(writer->catalog, id)->grid.comm;

        for (uint8_t i = 0; i < count; i++) {
            snprintf(name, sizeof name, "Dimension %d", i);
            own[i] = next++;
            WRITE(CartDimension, own[i], string(writer, name), dimensions[i].size,
                  dimensions[i].is_periodic ? OTF2_CART_PERIODIC_TRUE : OTF2_CART_PERIODIC_FALSE);
        }
        WRITE(CartTopology, ordinal(writer, id),
              string(writer, ut_catalog_value(writer->catalog, comm)), ordinal(writer, comm), count,
              own);
        if (writer->otf2)
            write_coordinates(writer, id);
    }
}
