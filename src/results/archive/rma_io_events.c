#include "results/archive/rma_io_events.h"

#define WRITE(record, ...) ut_encode_##record(encoder, NULL, now, __VA_ARGS__)

/* MPI has one lock for each target of a window. */
enum { WINDOW_LOCK = 0 };

_Static_assert((int)UT_SYNC_PROCESS == OTF2_RMA_SYNC_LEVEL_PROCESS &&
                   (int)UT_SYNC_MEMORY == OTF2_RMA_SYNC_LEVEL_MEMORY &&
                   (int)UT_FROM_START == OTF2_IO_SEEK_FROM_START &&
                   (int)UT_FROM_CURRENT == OTF2_IO_SEEK_FROM_CURRENT &&
                   (int)UT_FROM_END == OTF2_IO_SEEK_FROM_END,
               "these values pass to OTF2 unchanged");

static OTF2_RmaAtomicType atomic_type(uint32_t atomic)
{
    return atomic == UT_ACCUMULATE         ? OTF2_RMA_ATOMIC_TYPE_ACCUMULATE
           : atomic == UT_COMPARE_AND_SWAP ? OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP
                                           : OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE;
}

static uint32_t flag_if(uint64_t condition, uint32_t flag)
{
    return condition ? flag : 0;
}

static void write_open(struct ut_encoder *encoder, uint64_t now, uint32_t handle, uint64_t flags)
{
    WRITE(IoCreateHandle, handle, ut_access_mode_id(flags),
          flag_if(flags & UT_OPEN_CREATE, OTF2_IO_CREATION_FLAG_CREATE) |
              flag_if(flags & UT_OPEN_EXCLUSIVE, OTF2_IO_CREATION_FLAG_EXCLUSIVE) |
              flag_if(flags & UT_OPEN_TRUNCATE, OTF2_IO_CREATION_FLAG_TRUNCATE) |
              flag_if(flags & UT_OPEN_UNIQUE, OTF2_IO_CREATION_FLAG_UNIQUE) |
              flag_if(flags & UT_OPEN_SEQUENTIAL, OTF2_IO_CREATION_FLAG_NO_SEEK),
          flag_if(flags & UT_OPEN_APPEND, OTF2_IO_STATUS_FLAG_APPEND) |
              flag_if(flags & UT_OPEN_TEMPORARY, OTF2_IO_STATUS_FLAG_DELETE_ON_CLOSE));
}

static void write_transfer(struct ut_encoder *encoder, uint64_t now, uint32_t handle,
                           const uint64_t *words)
{
    struct ut_attributes offset = { .count = words[3] != UINT64_MAX,
                                    .items = {
                                        { UT_ATTRIBUTE_OFFSET, OTF2_TYPE_UINT64, words[3] } } };

    ut_encode_IoOperationBegin(
        encoder, &offset, now, handle,
        words[0] & UT_IO_FLUSH   ? OTF2_IO_OPERATION_MODE_FLUSH
        : words[0] & UT_IO_WRITE ? OTF2_IO_OPERATION_MODE_WRITE
                                 : OTF2_IO_OPERATION_MODE_READ,
        flag_if(words[0] & UT_IO_COLLECTIVE, OTF2_IO_OPERATION_FLAG_COLLECTIVE) |
            flag_if(words[0] & UT_IO_NON_BLOCKING, OTF2_IO_OPERATION_FLAG_NON_BLOCKING),
        words[1], words[2]);
}

void ut_archive_write_rma_or_io(struct ut_encoder *encoder, const struct ut_unified *unified,
                                uint64_t now, const struct ut_event *event)
{
    const uint64_t *words = event->payload;
    uint32_t id = ut_unified_ordinal(unified, event->id);
    uint32_t high = UT_HIGH(words[0]), low = UT_LOW(words[0]);

    switch (event->type) {
    case UT_EVENT_RMA_COLLECTIVE_END:
        WRITE(RmaCollectiveEnd, ut_operation_id(high), low, id, OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
        break;
    case UT_EVENT_RMA_WINDOW_CREATE:
        WRITE(RmaWinCreate, id);
        break;
    case UT_EVENT_RMA_WINDOW_DESTROY:
        WRITE(RmaWinDestroy, id);
        break;
    case UT_EVENT_RMA_PUT:
        WRITE(RmaPut, id, high, words[1], words[3]);
        break;
    case UT_EVENT_RMA_GET:
        WRITE(RmaGet, id, high, words[2], words[3]);
        break;
    case UT_EVENT_RMA_ATOMIC:
        WRITE(RmaAtomic, id, high, atomic_type(low), words[1], words[2], words[3]);
        break;
    case UT_EVENT_RMA_DONE:
        WRITE(RmaOpCompleteBlocking, id, words[0]);
        break;
    case UT_EVENT_RMA_REQUEST_DONE:
        WRITE(RmaOpCompleteNonBlocking, id, words[0]);
        break;
    case UT_EVENT_RMA_TESTED:
        WRITE(RmaOpTest, id, words[0]);
        break;
    case UT_EVENT_RMA_LOCK:
        WRITE(RmaRequestLock, id, high, WINDOW_LOCK, low ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
        break;
    case UT_EVENT_RMA_UNLOCK:
        WRITE(RmaReleaseLock, id, low, WINDOW_LOCK);
        break;
    case UT_EVENT_RMA_GROUP_SYNC:
        if (!ut_spool_defines(unified->spool, low, UT_KIND_GROUP))
            ut_encoder_fail(encoder, "the journal is damaged");
        else
            WRITE(RmaGroupSync, high, id, UT_FIRST_MPI_GROUP + ut_unified_ordinal(unified, low));
        break;
    case UT_EVENT_IO_OPEN:
        write_open(encoder, now, id, words[0]);
        break;
    case UT_EVENT_IO_CLOSE:
        WRITE(IoDestroyHandle, id);
        break;
    case UT_EVENT_IO_DELETE:
        WRITE(IoDeleteFile, UT_BY_MPI, id);
        break;
    case UT_EVENT_IO_UNLINK:
        WRITE(IoDeleteFile, UT_BY_POSIX, id);
        break;
    case UT_EVENT_IO_SEEK:
        WRITE(IoSeek, id, (int64_t)words[0], (OTF2_IoSeekOption)words[1], words[2]);
        break;
    case UT_EVENT_IO_BEGIN:
        write_transfer(encoder, now, id, words);
        break;
    case UT_EVENT_IO_ISSUED:
        WRITE(IoOperationIssued, id, words[0]);
        break;
    case UT_EVENT_IO_TESTED:
        WRITE(IoOperationTest, id, words[0]);
        break;
    case UT_EVENT_IO_CANCELLED:
        WRITE(IoOperationCancelled, id, words[0]);
        break;
    case UT_EVENT_IO_DONE:
        WRITE(IoOperationComplete, id, words[0], words[1]);
        break;
    default:
        break;
    }
}
