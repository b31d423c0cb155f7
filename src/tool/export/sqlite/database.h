/* A new SQLite file that is filled once. It remembers its first failure, and ignores all rows after
 * that, so that only its end needs a check. */
#ifndef UT_SQLITE_DATABASE_H
#define UT_SQLITE_DATABASE_H

#include "tool/export/new_file.h"
#include "tool/report/field.h"

struct ut_database {
    struct ut_new_file file;
    struct sqlite3 *connection;
    const char *problem; /* or NULL */
};

/* Says why if it fails, and then there is nothing to finish. */
bool ut_database_open(struct ut_database *database, const char *path);

/* Close all tables first. After a failure, this says why and removes the file. */
bool ut_database_finish(struct ut_database *database);

/* Closes and removes it, and says nothing. */
void ut_database_discard(struct ut_database *database);

struct ut_table {
    struct ut_database *database;
    const char *name;
    struct sqlite3_stmt *insert_one, *insert_batch;
    uint32_t columns, batch_rows;
    struct UT_VECTOR(struct ut_field) pending; /* less than a batch */
    uint64_t rows;
};

/* `columns` is their definition in SQL. No text of a user's may be in it, or in the name. */
void ut_table_create(struct ut_table *table, struct ut_database *database, const char *name,
                     const char *columns);
void ut_table_close(struct ut_table *table);

/* The SQL type for a field. Durations are stored in seconds. */
const char *ut_table_type_of(enum ut_field_type type);

/* Adds a row of single values, one for each column. Rows are stored in batches, which is twice as
 * quick, so their texts must last until the table is closed. */
void ut_table_add(struct ut_table *table, const struct ut_field *values);
#define UT_TABLE_ADD(table, ...) ut_table_add(table, (struct ut_field[]){ __VA_ARGS__ })

/* Stores a list of values at once, and frees it. */
void ut_table_take(struct ut_table *table, struct ut_field list);

#endif
