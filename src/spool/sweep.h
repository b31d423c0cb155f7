/* When a job starts, it moves the files that killed jobs left in /dev/shm to their runs. */
#ifndef UT_SWEEP_H
#define UT_SWEEP_H

/* A state whose run cannot be found is deleted after a week. This does not call malloc. One thread
 * at a time may call it. */
void ut_sweep_node_memory(void);

#endif
