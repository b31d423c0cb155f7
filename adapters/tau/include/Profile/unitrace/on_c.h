/* What differs in C, which has no scoped timers. */
#ifndef UNITRACE_TAU_ON_C_H
#define UNITRACE_TAU_ON_C_H

#define TAU_TEXT_(text) (text)

/* Declarations only, so that C89 code may go on declaring. */
#define TAU_ONCE_(variable, value)                                                                 \
    static void *variable;                                                                         \
    const int variable##_is_made_ __attribute__((unused)) =                                        \
        __atomic_load_n(&(variable), __ATOMIC_ACQUIRE) ||                                          \
        (__atomic_store_n(&(variable), value, __ATOMIC_RELEASE), 1)

#define TAU_PROFILE(name, type, group)
#define TAU_PHASE(name, type, group)
#define TAU_DYNAMIC_PROFILE(name, type, group)
#define TAU_DYNAMIC_PHASE(name, type, group)
#define TAU_PROFILE_SET_GROUP_NAME(name)
#define TAU_TYPE_STRING(variable, text)
#define TAU_CT(object) #object
#define TAU_MAPPING_PROFILE(timer)
#define TAU_MAPPING(statement, key)                                                                \
    {                                                                                              \
        void *Tau_mapped_ =                                                                        \
            Tau_mapping_create_(#statement, "", (TauGroup_t)(key), (TauGroup_t)(key), #key);       \
        Tau_start_timer(Tau_mapped_, 0, -1);                                                       \
        statement;                                                                                 \
        Tau_stop_timer(Tau_mapped_, -1);                                                           \
    }

#endif
