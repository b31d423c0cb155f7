/* C++ symbols as names of bounded length, in bounded time. A name can be exponentially longer than
 * its symbol, since that writes a type only once. */
#ifndef UT_DEMANGLE_H
#define UT_DEMANGLE_H

/* The caller frees the result, which is NULL if the symbol cannot be demangled. A name that would
 * be too long loses its return type, parameters and deeper template arguments, and gets a hash of
 * the symbol: "evaluate<Sum<...>, 1>(...0123456789abcdef)". */
char *ut_demangle(const char *symbol);

#endif
