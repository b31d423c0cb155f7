/* Which groups of timers are recorded. */
#include "adapter.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct named_group {
    TauGroup_t bit; /* 0 until the program asks for it */
    bool is_chosen; /* by --profile */
};

/* `letters` is the shortest abbreviation that the old --profile accepts. */
static const struct {
    const char *name;
    size_t letters;
    TauGroup_t mask;
} constants[] = {
    { "message", 1, TAU_MESSAGE },
    { "pete", 1, TAU_PETE },
    { "viz", 1, TAU_VIZ },
    { "assign", 1, TAU_ASSIGN },
    { "io", 1, TAU_IO },
    { "field", 1, TAU_FIELD },
    { "layout", 1, TAU_LAYOUT },
    { "sparse", 1, TAU_SPARSE },
    { "domainmap", 1, TAU_DOMAINMAP },
    { "utility", 2, TAU_UTILITY },
    { "region", 1, TAU_REGION },
    { "particle", 2, TAU_PARTICLE },
    { "meshes", 4, TAU_MESHES },
    { "subfield", 2, TAU_SUBFIELD },
    { "communication", 1, TAU_COMMUNICATION },
    { "descriptor", 2, TAU_DESCRIPTOR_OVERHEAD },
    { "blitz", 1, TAU_BLITZ },
    { "hpcxx", 1, TAU_HPCXX },
    { "fft", 2, TAU_FFT },
    { "aclmpl", 2, TAU_ACLMPL },
    { "paws1", 5, TAU_PAWS1 },
    { "paws2", 5, TAU_PAWS2 },
    { "paws3", 5, TAU_PAWS3 },
    { "user", 1, TAU_USER },
    { "user1", 5, TAU_USER1 },
    { "user2", 5, TAU_USER2 },
    { "user3", 5, TAU_USER3 },
    { "user4", 5, TAU_USER4 },
};

TauGroup_t Tau_mask_ = ~0UL;

static TauGroup_t enabled = ~0UL, last_bit = 1;
static bool is_on = true;
static struct ut_trie groups_by_name;

static void publish(void)
{
    __atomic_store_n(&Tau_mask_, is_on ? enabled : 0, __ATOMIC_RELAXED);
}

void Tau_switch_groups_(TauGroup_t groups, int on)
{
    /* Named groups may have bits beyond the constant's. */
    groups = groups == TAU_DEFAULT ? ~0UL : groups;
    if (!tau_lock())
        return;
    enabled = on ? enabled | groups : enabled & ~groups;
    publish();
    tau_unlock();
}

void Tau_switch_instrumentation_(int on)
{
    if (!tau_lock())
        return;
    is_on = on;
    publish();
    tau_unlock();
}

/* Named groups share their bits with the constants. So a word of --profile gets a bit only when the
 * program uses that group too. */
static TauGroup_t use_group(const char *name, bool is_chosen)
{
    if (!tau_lock())
        return TAU_USER;

    struct named_group *group =
        tau_table_obtain(&groups_by_name, name, strlen(name), sizeof *group);
    bool gets_bit = group && !group->bit && !is_chosen;

    if (gets_bit)
        group->bit = last_bit = last_bit << 1 ? last_bit << 1 : 2;
    if (group && (group->is_chosen |= is_chosen) && (is_chosen || gets_bit))
        enabled |= group->bit;

    TauGroup_t bit = group ? group->bit : TAU_USER;

    publish();
    tau_unlock();
    return bit;
}

TauGroup_t Tau_group_named_(const char *name)
{
    return use_group(name ? name : "", false);
}

/* The constant whose name the word shortens or extends; of several, that with the most letters. */
static TauGroup_t constant_for(const char *word)
{
    TauGroup_t mask = 0;
    size_t digits = strspn(word, "0123456789");

    if (digits > 0 && !word[digits]) {
        unsigned long number = digits <= 2 ? strtoul(word, NULL, 10) : 32;

        return number < 32 ? TAU_GROUP_0 >> number : 0;
    }
    word += strncasecmp(word, "TAU_", 4) == 0 ? 4 : 0;
    for (size_t i = 0, most = 0; i < UT_COUNT_OF(constants); i++) {
        size_t common = strnlen(word, strlen(constants[i].name));

        if (common >= constants[i].letters && constants[i].letters > most &&
            strncasecmp(word, constants[i].name, common) == 0) {
            most = constants[i].letters;
            mask = constants[i].mask;
        }
    }
    return mask;
}

void tau_choose_groups(const char *list)
{
    Tau_switch_groups_(~0UL, false);
    while (*(list += strspn(list, "+ "))) {
        size_t length = strcspn(list, "+ ");
        const char *word = tau_format("%.*s", (int)length, list);

        Tau_switch_groups_(constant_for(word), true);
        use_group(word, true);
        tau_free_text(word);
        list += length;
    }
}
