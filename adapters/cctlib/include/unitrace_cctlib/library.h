/* What cctlib.H calls in the adapter's library. Not for programs. No function changes errno. */
#ifndef UNITRACE_CCTLIB_LIBRARY_H
#define UNITRACE_CCTLIB_LIBRARY_H

#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef void unitrace_cct_visitor(uint32_t thread, uint32_t handle, uint32_t parent, void **cell,
                                  void **parent_cell);
typedef void unitrace_cct_merger(void *destination, void *source);
typedef uint64_t unitrace_cct_computer(void *data);

/* The texts are never null, and stay valid. */
struct unitrace_cct_frame {
    const char *name, *file;
    uint32_t line, handle;
};

void unitrace_cct_describe_slot(uint32_t slot, const char *name, const char *file, int line);
uint32_t unitrace_cct_handle(uint32_t thread, uint32_t slot);
void **unitrace_cct_cell(uint32_t thread, uint32_t slot);
void unitrace_cct_traverse(uint32_t thread, unitrace_cct_visitor *visitor);
int unitrace_cct_are_siblings(uint32_t one, uint32_t other);

/* Innermost first. Gives their number. */
size_t unitrace_cct_frames(uint32_t handle, struct unitrace_cct_frame *frames, size_t room);
void unitrace_cct_set_log(FILE *log);
void unitrace_cct_print(uint32_t handle, size_t most_frames);

void unitrace_cct_set_callbacks(unitrace_cct_merger *merge, unitrace_cct_computer *compute);
int unitrace_cct_create_metric(const char *name);
int unitrace_cct_write(uint32_t thread);

void unitrace_cct_choose(uint32_t thread, uint32_t first, uint32_t second, int metric_id,
                         uint64_t value);
int unitrace_cct_write_chosen(uint32_t thread);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
