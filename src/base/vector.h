/* A growing array of one type. It uses malloc, so it is not for recording events. A zeroed vector
 * is empty. Like a byte buffer, it remembers that memory has run out.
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

#define UT_VECTOR(type)                                                                            \
    {                                                                                              \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
        bool failed; /* memory ran out; nothing was added since */                                 \
    }

/* Ranks, or ids of definitions. */
struct ut_ids UT_VECTOR(uint32_t);

/* `items` is the address of the vector's pointer. */
void *ut_vector_extend(void *items, size_t *count, size_t *capacity, bool *failed, size_t item_size,
                       size_t more);

/* Appends zeroed items, and gives the first of them, or NULL. */
#define UT_EXTEND(vector, more)                                                                    \
    ((__typeof__((vector)->items))ut_vector_extend(&(vector)->items, &(vector)->count,             \
                                                   &(vector)->capacity, &(vector)->failed,         \
                                                   sizeof(__typeof__(*(vector)->items)), more))

/* Appends a value, unless memory has run out. */
#define UT_PUSH(vector, ...)                                                                       \
    do {                                                                                           \
        __typeof__(*(vector)->items) ut_pushed = (__VA_ARGS__), *ut_place = UT_EXTEND(vector, 1);  \
                                                                                                   \
        if (ut_place)                                                                              \
            *ut_place = ut_pushed;                                                                 \
    } while (0)

#define UT_FOR_EACH(item, vector)                                                                  \
    for (__typeof__((vector).items)(item) = (vector).items;                                        \
         (item) && (item) < (vector).items + (vector).count; (item)++)

#define UT_VECTOR_SORT(vector, order)                                                              \
    ((vector)->count > 0                                                                           \
         ? qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), order)    \
         : (void)0)

#define UT_VECTOR_FREE(vector)                                                                     \
    (free((vector)->items), (void)(*(vector) = (__typeof__(*(vector))){ 0 }))

#endif
