/* What the functions of unitrace.h and unitrace_tools.h share. */
#ifndef UT_API_COMMON_H
#define UT_API_COMMON_H

#include "core/event.h"
#include "core/texts.h"
#include "core/warn.h"
#include "unitrace_tools.h"

static inline const char *ut_checked_name(const char *name)
{
    if (UT_LIKELY(name))
        return name;
    ut_warn("a null pointer was given as a name; it is shown as '(null)'");
    return "(null)";
}

/* Every use of the API passes through a definition first. */
static inline bool ut_may_define(void)
{
    if (UT_UNLIKELY(!ut_process_records(UT_TRIGGER_PROGRAM)))
        return false;
    if (UT_UNLIKELY(!atomic_load_explicit(&ut_api_was_used, memory_order_relaxed)))
        ut_api_was_used = true;
    return true;
}

void ut_intervals_fork_child(void);

static inline void ut_label(uint32_t id, enum ut_kind kind, enum ut_label type, const char *text)
{
    struct ut_definition_key key = { UT_KIND_LABEL, .label = { id, .type = type } };

    if (text && ut_process_records(UT_TRIGGER_PROGRAM) && ut_definition_of(id, kind))
        ut_definition_set_value(ut_define(key, "", 0), text);
}

#endif
