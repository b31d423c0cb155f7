/* Fits a function's or a region's name into a width, and keeps what tells it from similar names. */
#ifndef UT_FITTED_NAMES_H
#define UT_FITTED_NAMES_H

#include "base/bytes.h"

/* Appends at most `columns` UTF-8 characters, as ut_bytes_printf does, in time linear in the name's
 * length. A C++, Fortran or TAU name loses these, in order, until it fits:
 *
 *   - its return type and parameters, and TAU's type and source position
 *   - the parameters of lambdas and of the functions around them
 *   - anonymous and inline namespaces, and ABI tags
 *   - qualifiers inside template arguments, and then the casts of numbers there
 *   - "[clone .x]"
 *   - template arguments, the deepest first and from the left: "Field<Vector<...>>::sum"
 *   - outer namespaces and classes: "...::Boundary::evaluate"
 *   - its middle
 *
 * Any other text loses only its middle. For showing only: different names may become the same. */
void ut_name_put_fitted(struct ut_bytes *text, const char *name, size_t columns);

#endif
