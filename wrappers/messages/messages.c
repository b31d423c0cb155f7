/* Messages that the program sends by other means than MPI. Readers of OTF2 know only MPI's, so they
 * are recorded like those, on a communicator of their own. */
#include "unitrace_tools.h"

#include "announcements.h"
#include "core/calls.h"
#include "spool/writer.h"

#define MESSAGE_CLASS UT_REGION_CLASS(UT_PARADIGM_MPI, UT_ROLE_POINT2POINT)

/* Communicators of MPI's own that have no parent get the lowest tags. */
#define OWN_TAG UINT32_MAX

static struct ut_wrapped sending = { "unitrace_message_send", MESSAGE_CLASS, 0 };
static struct ut_wrapped receiving = { "unitrace_message_receive", MESSAGE_CLASS, 0 };

static uint32_t define_channel(uint32_t ranks)
{
    static _Atomic uint64_t known; /* ranks|communicator */
    struct ut_rank_run everyone = { 0, 1, (int32_t)ranks };
    struct ut_definition_key key = { .kind = UT_KIND_COMM, .comm.tag = OWN_TAG };
    uint64_t last = known;

    if (UT_HIGH(last) == ranks)
        return UT_LOW(last);
    key.comm.group = ut_id_of(
        ut_define((struct ut_definition_key){ .kind = UT_KIND_GROUP }, &everyone, sizeof everyone));

    struct ut_definition *channel = key.comm.group ? ut_define(key, "", 0) : NULL;

    ut_definition_set_value(channel, "Messages outside MPI");
    known = UT_PAIR(ranks, ut_id_of(channel));
    return ut_id_of(channel);
}

static void record(struct ut_call *call, enum ut_event_type type, int peer, int tag, uint64_t bytes)
{
    static atomic_bool is_noted;

    if (call->state != UT_CALL_SHOWN) {
        ut_note_gap(UT_GAP_MESSAGES);
        return;
    }

    bool knows_peer = ut_spool_header->run_id[0] && (uint32_t)peer < ut_spool_header->ranks;
    uint32_t channel = knows_peer ? define_channel(ut_spool_header->ranks) : 0;

    ut_call_returned(call);
    ut_call_add_bytes(call, type == UT_EVENT_SEND ? bytes : 0, type == UT_EVENT_RECV ? bytes : 0);
    if (peer < 0)
        ut_note_gap(UT_GAP_MESSAGES | UT_GAP_EXPLAINED);
    if (channel)
        ut_call_record(call, type, channel, (uint64_t[]){ UT_PAIR(peer, tag), bytes }, 2);
    else if (!atomic_exchange(&is_noted, true))
        ut_note("some messages outside MPI are in the profile only: they came before MPI_Init, or "
                "their peer is not a rank of this job");
}

void unitrace_message_send(int peer, int tag, uint64_t bytes)
{
    UT_CALL(call, &sending, UT_ALWAYS);
    record(&call, UT_EVENT_SEND, peer, tag, bytes);
}

void unitrace_message_receive(int peer, int tag, uint64_t bytes)
{
    UT_CALL(call, &receiving, UT_ALWAYS);
    record(&call, UT_EVENT_RECV, peer, tag, bytes);
}

void unitrace_announcements_expect(void)
{
    ut_announcements_are_expected = true;
}

void unitrace_message_announce(int is_sent, int peer, int tag, uint64_t bytes)
{
    struct ut_message_facts message = { is_sent != 0, 0, UT_PAIR(peer, tag), bytes };

    UT_CALL(call, is_sent ? &sending : &receiving, UT_ALWAYS);

    bool can_pair = ut_call_has_node(&call) && ut_announcements_are_expected && peer >= 0;

    if (can_pair && ut_announcement_is_redundant(&call, message)) {
        ut_call_returned(&call);
        return;
    }
    record(&call, is_sent ? UT_EVENT_SEND : UT_EVENT_RECV, peer, tag, bytes);
    if (can_pair && ut_call_has_node(&call))
        ut_announcement_recorded(&call, message);
}
