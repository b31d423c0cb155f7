/* Frees the node's memory of what the user's killed jobs have left there. */
#ifndef UT_SWEEP_H
#define UT_SWEEP_H

/* A state goes to its run. If that cannot be found, it is deleted after a week. It does not call
 * malloc. One thread at a time may call it. */
void ut_sweep_node_memory(void);

#endif
