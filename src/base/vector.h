/* A growing array of one type. It uses malloc, so it is not for recording events. A zeroed vector
 * is empty. Like a byte buffer, it remembers that memory has run out. The macros evaluate
 * their `vector` more than once.
 *
 *     struct UT_VECTOR(struct edge) edges = { 0 };
 *     struct edges UT_VECTOR(struct edge);          a named type, for passing to functions
 */
#ifndef UT_VECTOR_H
#define UT_VECTOR_H

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define UT_VECTOR(type)                                                                            \
    {                                                                                              \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
        bool failed; /* memory ran out; nothing was added since */                                 \
    }

/* Ranks, or ids of definitions. */
struct ut_ids UT_VECTOR(uint32_t);
struct ut_strings UT_VECTOR(const char *);

static inline int ut_ascending(const void *one, const void *other)
{
    return UT_COMPARE(*(const uint32_t *)one, *(const uint32_t *)other);
}

/* The C library moves a large block without copying it, so that may as well grow in small steps. */
static inline size_t ut_next_capacity(size_t capacity, size_t item_size)
{
    enum { LARGE = 32 << 20 };

    return capacity + (capacity * item_size < LARGE ? capacity : capacity / 4);
}

/* `items` is the address of the vector's pointer. */
void *ut_vector_extend(void *items, size_t *count, size_t *capacity, bool *failed, size_t item_size,
                       size_t more);

static inline bool ut_vector_fill(void *target, const void *source, size_t size)
{
    if (target && size > 0)
        memcpy(target, source, size);
    return target;
}

#define UT_ITEM_SIZE(vector) sizeof(__typeof__(*(vector).items))

/* Appends zeroed items, and gives the first of them, or NULL. */
#define UT_EXTEND(vector, more)                                                                    \
    ((__typeof__((vector)->items))ut_vector_extend(&(vector)->items, &(vector)->count,             \
                                                   &(vector)->capacity, &(vector)->failed,         \
                                                   UT_ITEM_SIZE(*(vector)), more))

/* Appends `more` items from an address that may be unaligned. False if memory has run out. */
#define UT_PUSH_ALL(vector, source, more)                                                          \
    ut_vector_fill(UT_EXTEND(vector, more), source, (more)*UT_ITEM_SIZE(*(vector)))

/* Appends a value. False if memory has run out. */
#define UT_PUSH(vector, ...)                                                                       \
    __extension__({                                                                                \
        __typeof__(*(vector)->items) ut_pushed = (__VA_ARGS__);                                    \
        UT_PUSH_ALL(vector, &ut_pushed, 1);                                                        \
    })

/* The vector must not be empty. */
#define UT_LAST(vector) ((vector).items[(vector).count - 1])

#define UT_FOR_EACH(item, vector)                                                                  \
    for (__typeof__(*(vector).items) *(item) = (vector).items;                                     \
         (item) && (item) < (vector).items + (vector).count; (item)++)

#define UT_VECTOR_SORT(vector, order)                                                              \
    ((vector)->count > 0 ? qsort((vector)->items, (vector)->count, UT_ITEM_SIZE(*(vector)), order) \
                         : (void)0)

#define UT_VECTOR_FREE(vector)                                                                     \
    (free((vector)->items), (void)(*(vector) = (__typeof__(*(vector))){ 0 }))

#endif
