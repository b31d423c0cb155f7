/* Writes the global definitions of MPI's objects. */
#include "results/archive/definition_writer.h"

#include <stdio.h>
#include <string.h>

void ut_write_mpi_groups(struct pen *pen)
{
    for (uint32_t rank = 0; rank < pen->ranks; rank++)
        UT_PUSH(&pen->members, ut_location_id(rank, 0));
    write_group(pen, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI);

    EACH(id, UT_KIND_GROUP) {
        struct ut_cursor runs = { ut_catalog_bytes(pen->catalog, id),
                                  ut_catalog_entry(pen->catalog, id)->size, false };
        OTF2_GroupType type = runs.left ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_SELF;

        while (runs.left > 0) {
            struct ut_rank_run run;

            ut_cursor_copy(&runs, &run, sizeof run);
            for (int64_t i = 0; i < run.count && i < pen->ranks; i++)
                UT_PUSH(&pen->members, (uint64_t)(run.first + i * run.stride));
        }
        write_group(pen, UT_FIRST_MPI_GROUP + ordinal(pen, id), type, OTF2_PARADIGM_MPI);
    }
}

void ut_write_communicators(struct pen *pen)
{
    EACH(id, UT_KIND_COMM) {
        struct ut_definition_key key = ut_catalog_entry(pen->catalog, id)->key;
        OTF2_StringRef name = string(pen, ut_catalog_value(pen->catalog, id));
        OTF2_GroupRef group = UT_FIRST_MPI_GROUP + ordinal(pen, key.comm.group);
        OTF2_CommRef parent = ordinal(pen, key.comm.parent);

        if (key.comm.other_group)
            WRITE(InterComm, ordinal(pen, id), name, group,
                  UT_FIRST_MPI_GROUP + ordinal(pen, key.comm.other_group), parent,
                  OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS);
        else
            WRITE(Comm, ordinal(pen, id), name, group, parent,
                  OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS);
    }
}

void ut_write_windows(struct pen *pen)
{
    EACH(id, UT_KIND_RMA_WINDOW) {
        OTF2_StringRef name = string(pen, ut_catalog_value(pen->catalog, id));

        WRITE(RmaWin, ordinal(pen, id), name,
              ordinal(pen, ut_catalog_key(pen->catalog, id)->window.comm),
              OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS);
    }
}

static uint8_t read_grid(const struct pen *pen, uint32_t id, struct ut_dimension *dimensions)
{
    size_t count =
        UT_MIN(ut_catalog_entry(pen->catalog, id)->size / sizeof *dimensions, UT_MAX_DIMENSIONS);

    memcpy(dimensions, ut_catalog_bytes(pen->catalog, id), count * sizeof *dimensions);
    return (uint8_t)count;
}

/* MPI numbers a grid's ranks with the last dimension running fastest. */
static void write_coordinates(struct pen *pen, uint32_t id)
{
    struct ut_dimension dimensions[UT_MAX_DIMENSIONS];
    uint32_t coordinates[UT_MAX_DIMENSIONS] = { 0 };
    uint8_t count = read_grid(pen, id, dimensions);
    int turning = 0;

    for (uint32_t rank = 0; turning >= 0 && rank < pen->ranks; rank++) {
        WRITE(CartCoordinate, ordinal(pen, id), rank, count, coordinates);
        for (turning = count - 1;
             turning >= 0 && ++coordinates[turning] >= dimensions[turning].size; turning--)
            coordinates[turning] = 0;
    }
}

void ut_write_grids(struct pen *pen)
{
    struct ut_dimension dimensions[UT_MAX_DIMENSIONS];
    OTF2_CartDimensionRef own[UT_MAX_DIMENSIONS], next = 0;
    char name[32];

    EACH(id, UT_KIND_GRID) {
        uint8_t count = read_grid(pen, id, dimensions);
        uint32_t comm = ut_catalog_key(pen->catalog, id)->grid.comm;

        for (uint8_t i = 0; i < count; i++) {
            snprintf(name, sizeof name, "Dimension %d", i);
            own[i] = next++;
            WRITE(CartDimension, own[i], string(pen, name), dimensions[i].size,
                  dimensions[i].is_periodic ? OTF2_CART_PERIODIC_TRUE : OTF2_CART_PERIODIC_FALSE);
        }
        WRITE(CartTopology, ordinal(pen, id), string(pen, ut_catalog_value(pen->catalog, comm)),
              ordinal(pen, comm), count, own);
        if (pen->writer)
            write_coordinates(pen, id);
    }
}
