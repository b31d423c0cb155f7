/* Charges memory to the rank that is running. The linker sends allocations through here. */
#ifndef LEDGER_H
#define LEDGER_H

#include <stddef.h>

enum { MOST_BLOCKS = 256 };

struct ledger {
    size_t bytes, peak;
    size_t block_count;
    void *blocks[MOST_BLOCKS];
};

extern struct ledger *open_ledger; /* or NULL */

/* Frees what a rank holds that will not go on. */
void free_blocks(struct ledger *ledger);

#endif
