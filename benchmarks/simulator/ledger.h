/* Charges memory to the rank that is running. The linker sends allocations through here. */
#ifndef LEDGER_H
#define LEDGER_H

#include <stddef.h>

struct ledger {
    size_t bytes, peak;
};

extern struct ledger *open_ledger; /* or NULL */

#endif
