#include "fault_probe.h"

#include "base/descriptors.h"
#include "base/syscalls.h"
#include "core/locations.h"
#include "refusal.h"

/* A probe has two descriptors, and the heartbeat's thread needs some for other work. */
enum { MOST_DESCRIPTORS = 128, SPARE_DESCRIPTORS = 16 };
enum { LEAST_MISSING_SAMPLES = 3 };

static bool may_keep(int fd)
{
    return fd >= 0 && fd < MOST_DESCRIPTORS && fd + SPARE_DESCRIPTORS < ut_descriptor_limit();
}

void ut_fault_probe_begin(struct ut_sampler *sampler, int ring_fd, bool sees_kernel)
{
    ut_fault_probe_end(sampler);
    if (!sees_kernel && may_keep(ring_fd))
        sampler->probe = (struct ut_fault_probe){ .is_open = true, .ring_fd = ring_fd, .fd = -1 };
    else
        ut_sys_close(ring_fd);
}

static bool lacks_samples(const struct ut_sampler *sampler, uint64_t now)
{
    const struct ut_off_core_account *account = &sampler->off_core;
    uint64_t running_ns = account->state == UT_ON_CORE ? now - UT_MIN(account->since_ns, now) : 0;

    return *ut_ring_head(&sampler->ring) == sampler->ring.header->data_tail &&
           sampler->samples.ran_ns + running_ns >= LEAST_MISSING_SAMPLES * ut_settings.sample_ns;
}

/* The event is opened only now, since it slows every page fault of the machine a little. */
void ut_fault_probe_arm(struct ut_sampler *sampler, uint64_t now)
{
    struct ut_fault_probe *probe = &sampler->probe;

    if (!probe->is_open || !sampler->ring.has_switches || sampler->samples.awaits_fault ||
        !lacks_samples(sampler, now))
        return;

    bool is_allowed = ut_refusal_is_harmless();

    if (is_allowed && probe->fd < 0)
        probe->fd = ut_ring_open_faults(&sampler->ring, probe->ring_fd, sampler->tid);
    if (is_allowed && may_keep(probe->fd) && ut_ring_ask_for_fault(probe->fd))
        sampler->samples.awaits_fault = true;
    else
        ut_fault_probe_end(sampler);
}

void ut_fault_probe_end(struct ut_sampler *sampler)
{
    if (!sampler->probe.is_open)
        return;
    ut_sys_close(sampler->probe.fd);
    ut_sys_close(sampler->probe.ring_fd);
    sampler->probe.is_open = false;
}

void ut_fault_probe_forget_all(void)
{
    for (struct ut_thread *thread = ut_locations_newest(); thread; thread = thread->next)
        ut_sampler_of(thread)->probe.is_open = false;
}
