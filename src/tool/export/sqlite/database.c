#include "tool/export/sqlite/database.h"

#include <errno.h>
#include <sqlite3.h>

/* SQLite before 3.32 allows no more parameters in a statement. */
enum { MOST_PARAMETERS = 999 };

static bool check(struct ut_database *database, int result)
{
    int error = result == SQLITE_FULL ? ENOSPC : 0;

    if (database->problem || result == SQLITE_OK || result == SQLITE_DONE)
        return !database->problem;
    if (result == SQLITE_IOERR)
        sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_LAST_ERRNO, &error);
    database->problem = error ? strerror(error) : sqlite3_errstr(result);
    return false;
}

static void execute(struct ut_database *database, const char *sql)
{
    if (!database->problem)
        check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

bool ut_database_open(struct ut_database *database, const char *path)
{
    struct ut_bytes name = { 0 };

    *database = (struct ut_database){ 0 };
    if (!ut_new_file_open(&database->file, path))
        return false;
    /* SQLite would take ":memory:" and "file:..." for something other than names. Nobody else has
     * the file yet, so it needs no locks, which many clusters' file systems refuse. */
    ut_bytes_printf(&name, "%s%s", *path == '/' ? "" : "./", path);
    check(database, sqlite3_open_v2(ut_must(name.data), &database->connection,
                                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none"));
    ut_bytes_free(&name);
    execute(database, "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
                      "PRAGMA synchronous = OFF; BEGIN");
    return !database->problem || ut_database_finish(database);
}

bool ut_database_finish(struct ut_database *database)
{
    execute(database, "COMMIT");
    if (database->problem) {
        ut_say("cannot write to %s: %s", database->file.path, database->problem);
        ut_database_discard(database);
        return false;
    }

    /* SQLite ignores an error in closing, so our own descriptor must be the first to close. */
    bool is_whole = ut_new_file_finish(&database->file, true);

    sqlite3_close(database->connection);
    return is_whole;
}

void ut_database_discard(struct ut_database *database)
{
    sqlite3_close(database->connection);
    ut_new_file_discard(&database->file);
}

/* Gives NULL after a failure. Frees the text. */
static sqlite3_stmt *prepare(struct ut_database *database, struct ut_bytes *sql)
{
    sqlite3_stmt *statement = NULL;

    if (!database->problem)
        check(database,
              sqlite3_prepare_v2(database->connection, ut_must(sql->failed ? NULL : sql->data), -1,
                                 &statement, NULL));
    ut_bytes_free(sql);
    return statement;
}

/* With OR FAIL, a statement of many rows needs no temporary file to undo itself. */
static sqlite3_stmt *prepare_insert(const struct ut_table *table, uint32_t rows)
{
    struct ut_bytes sql = { 0 };

    ut_bytes_printf(&sql, "INSERT OR FAIL INTO %s VALUES (?", table->name);
    for (uint32_t i = 1; i < rows * table->columns; i++)
        ut_bytes_printf(&sql, "%s", i % table->columns == 0 ? "), (?" : ", ?");
    ut_bytes_printf(&sql, ")");
    return prepare(table->database, &sql);
}

void ut_table_create(struct ut_table *table, struct ut_database *database, const char *name,
                     const char *columns)
{
    struct ut_bytes sql = { 0 };

    *table = (struct ut_table){ database, name, .columns = 1 };
    for (const char *at = columns; *at; at++)
        table->columns += *at == ',';
    table->batch_rows = MOST_PARAMETERS / table->columns;
    ut_bytes_printf(&sql, "CREATE TABLE %s (%s)", name, columns);
    execute(database, ut_must(sql.failed ? NULL : sql.data));
    ut_bytes_free(&sql);
    table->insert_one = prepare_insert(table, 1);
    table->insert_batch = prepare_insert(table, table->batch_rows);
}

const char *ut_table_type_of(enum ut_field_type type)
{
    if (type == UT_FIELD_TEXT)
        return "TEXT";
    return type >= UT_FIELD_FLAG && type < UT_FIELD_DURATION ? "INTEGER" : "REAL";
}

/* SQLite stores a NaN as NULL. */
static int bind_value(sqlite3_stmt *statement, int place, const struct ut_field *value)
{
    if (value->type == UT_FIELD_NULL)
        return sqlite3_bind_null(statement, place);
    if (value->type == UT_FIELD_TEXT)
        return sqlite3_bind_text(statement, place, value->text, -1, SQLITE_STATIC);
    if (value->type == UT_FIELD_DURATION)
        return sqlite3_bind_double(statement, place, (double)value->number / 1e9);
    if (value->type < UT_FIELD_DURATION)
        return sqlite3_bind_int64(statement, place, (int64_t)UT_MIN(value->number, INT64_MAX));
    return sqlite3_bind_double(statement, place, (double)value->real);
}

static void insert(struct ut_database *database, sqlite3_stmt *statement,
                   const struct ut_field *values)
{
    int count = database->problem ? 0 : sqlite3_bind_parameter_count(statement);
    int result = SQLITE_OK;

    for (int i = 0; i < count && result == SQLITE_OK; i++)
        result = bind_value(statement, i + 1, &values[i]);
    if (check(database, result)) {
        check(database, sqlite3_step(statement));
        sqlite3_reset(statement);
    }
}

void ut_table_add(struct ut_table *table, const struct ut_field *values)
{
    for (uint32_t i = 0; i < table->columns; i++)
        *UT_NEXT(&table->pending) = values[i];
    table->rows++;
    if (table->pending.count == (size_t)table->batch_rows * table->columns) {
        insert(table->database, table->insert_batch, table->pending.items);
        table->pending.count = 0;
    }
}

void ut_table_take(struct ut_table *table, struct ut_field list)
{
    insert(table->database, table->insert_one, list.items);
    table->rows++;
    ut_field_free(&list);
}

void ut_table_close(struct ut_table *table)
{
    for (size_t i = 0; i < table->pending.count; i += table->columns)
        insert(table->database, table->insert_one, &table->pending.items[i]);
    UT_VECTOR_FREE(&table->pending);
    sqlite3_finalize(table->insert_one);
    sqlite3_finalize(table->insert_batch);
}
