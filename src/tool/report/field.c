#include "tool/report/field.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

struct ut_field ut_field_text(const char *key, const char *text)
{
    return text ? UT_FIELD(key, TEXT, .text = text) : UT_NULL(key);
}

struct ut_field ut_field_printf(const char *key, const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    return UT_FIELD(key, TEXT, .is_owner = true, .text = ut_must(text));
}

struct ut_field ut_field_cut(const char *key, const char *text, size_t most)
{
    struct ut_bytes start = { 0 };

    ut_text_put_cut(&start, (struct ut_span){ text, strlen(text) }, most);
    return ut_field_take(key, &start);
}

struct ut_field ut_field_take(const char *key, struct ut_bytes *text)
{
    char *copy = ut_must(text->failed ? NULL : strdup(ut_bytes_text(text)));

    ut_bytes_free(text);
    return UT_FIELD(key, TEXT, .is_owner = true, .text = copy);
}

struct ut_field *ut_field_add(struct ut_field *container, const struct ut_field *fields)
{
    for (; fields->type != UT_FIELD_END; fields++) {
        size_t count = container->count++;

        /* The capacity is the next power of two, and at least 4. */
        if (count == 0 || (count >= 4 && (count & (count - 1)) == 0))
            container->items =
                ut_must(reallocarray(container->items, UT_MAX(2 * count, 4), sizeof *fields));
        container->items[count] = *fields;
        container->is_owner = true;
    }
    return container;
}

void ut_field_set(struct ut_field *record, struct ut_field field)
{
    for (size_t i = 0; i < record->count; i++) {
        if (strcmp(record->items[i].key, field.key) == 0) {
            ut_field_free(&record->items[i]);
            record->items[i] = field;
            return;
        }
    }
    UT_ADD(record, field);
}

struct ut_field ut_field_ids(const char *key, const struct ut_ids *ids)
{
    struct ut_field list = UT_EMPTY(key, LIST);

    UT_FOR_EACH(id, *ids)
        UT_ADD(&list, UT_ID(NULL, *id));
    return list;
}

struct ut_field ut_field_integers(const char *key, struct ut_integers *integers)
{
    return UT_FIELD(key, INTEGERS, .is_owner = true, .count = (uint32_t)integers->count,
                    .integers = integers->items);
}

struct ut_field ut_known_if(bool condition, struct ut_field field)
{
    if (!condition)
        ut_field_free(&field);
    return field;
}

struct ut_field ut_in_json_if(bool condition, struct ut_field field)
{
    field.skips_json |= !condition;
    return field;
}

struct ut_field ut_field_item(const struct ut_report *report, const struct ut_field *container,
                              size_t index)
{
    if (container->type == UT_FIELD_TABLE && container->make_row)
        return container->make_row(report, container->order ? container->order[index] : index);

    struct ut_field borrowed = container->items[index];

    borrowed.is_owner = false;
    return borrowed;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the key has dots */
struct ut_field ut_field_find(const struct ut_field *record, const char *key)
{
    size_t length = strcspn(key, ".");

    for (size_t i = 0; record->type == UT_FIELD_RECORD && i < record->count; i++) {
        const char *other = record->items[i].key;

        if (other && *other == *key && strncmp(other, key, length) == 0 && !other[length])
            return key[length] ? ut_field_find(&record->items[i], key + length + 1)
                               : ut_field_item(NULL, record, i);
    }
    return UT_NULL(key);
}

struct ut_field ut_field_copy(const struct ut_field *record, const char *key)
{
    struct ut_field copy = ut_field_find(record, key);

    copy.skips_json = false;
    if ((copy.is_owner = copy.type == UT_FIELD_TEXT))
        copy.text = ut_must(strdup(copy.text));
    return copy;
}

/* NOLINTNEXTLINE(misc-no-recursion): sections nest their fields only a few levels deep */
void ut_field_free(struct ut_field *field)
{
    bool has_items = field->type >= UT_FIELD_RECORD && !field->make_row;

    for (size_t i = 0; field->is_owner && has_items && i < field->count; i++)
        ut_field_free(&field->items[i]);
    if (field->is_owner && field->type == UT_FIELD_STREAM)
        field->stream->close(field->stream);
    if (field->is_owner)
        free(field->memory);
    *field = UT_FIELD(field->key, NULL, .skips_json = field->skips_json);
}
