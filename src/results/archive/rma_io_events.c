#include "results/archive/rma_io_events.h"

#define WRITE(record, ...) OTF2_EvtWriter_##record(writer, NULL, now, __VA_ARGS__)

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

static OTF2_ErrorCode write_open(OTF2_EvtWriter *writer, uint64_t now, uint32_t handle,
                                 uint64_t flags)
{
    return WRITE(IoCreateHandle, handle, ut_access_mode_id(flags),
                 flag_if(flags & UT_OPEN_CREATE, OTF2_IO_CREATION_FLAG_CREATE) |
                     flag_if(flags & UT_OPEN_EXCLUSIVE, OTF2_IO_CREATION_FLAG_EXCLUSIVE) |
                     flag_if(flags & UT_OPEN_TRUNCATE, OTF2_IO_CREATION_FLAG_TRUNCATE) |
                     flag_if(flags & UT_OPEN_UNIQUE, OTF2_IO_CREATION_FLAG_UNIQUE) |
                     flag_if(flags & UT_OPEN_SEQUENTIAL, OTF2_IO_CREATION_FLAG_NO_SEEK),
                 flag_if(flags & UT_OPEN_APPEND, OTF2_IO_STATUS_FLAG_APPEND) |
                     flag_if(flags & UT_OPEN_TEMPORARY, OTF2_IO_STATUS_FLAG_DELETE_ON_CLOSE));
}

static OTF2_ErrorCode write_transfer(OTF2_EvtWriter *writer, uint64_t now, uint32_t handle,
                                     const uint64_t *words)
{
    OTF2_AttributeList *attributes = words[3] == UINT64_MAX ? NULL : OTF2_AttributeList_New();

    if (attributes)
        OTF2_AttributeList_AddUint64(attributes, UT_ATTRIBUTE_OFFSET, words[3]);

    OTF2_ErrorCode code = OTF2_EvtWriter_IoOperationBegin(
        writer, attributes, now, handle,
        words[0] & UT_IO_FLUSH   ? OTF2_IO_OPERATION_MODE_FLUSH
        : words[0] & UT_IO_WRITE ? OTF2_IO_OPERATION_MODE_WRITE
                                 : OTF2_IO_OPERATION_MODE_READ,
        flag_if(words[0] & UT_IO_COLLECTIVE, OTF2_IO_OPERATION_FLAG_COLLECTIVE) |
            flag_if(words[0] & UT_IO_NON_BLOCKING, OTF2_IO_OPERATION_FLAG_NON_BLOCKING),
        words[1], words[2]);

    if (attributes)
        OTF2_AttributeList_Delete(attributes);
    return code;
}

OTF2_ErrorCode ut_archive_write_rma_or_io(OTF2_EvtWriter *writer, const struct ut_unified *unified,
                                          uint64_t now, const struct ut_event *event)
{
    const uint64_t *words = event->payload;
    uint32_t id = ut_unified_ordinal(unified, event->id);
    uint32_t high = UT_HIGH(words[0]), low = UT_LOW(words[0]);

    switch (event->type) {
    case UT_EVENT_RMA_COLLECTIVE_END:
        return WRITE(RmaCollectiveEnd, ut_operation_id(high), low, id, OTF2_COLLECTIVE_ROOT_NONE, 0,
                     0);
    case UT_EVENT_RMA_WINDOW_CREATE:
        return WRITE(RmaWinCreate, id);
    case UT_EVENT_RMA_WINDOW_DESTROY:
        return WRITE(RmaWinDestroy, id);
    case UT_EVENT_RMA_PUT:
        return WRITE(RmaPut, id, high, words[1], words[3]);
    case UT_EVENT_RMA_GET:
        return WRITE(RmaGet, id, high, words[2], words[3]);
    case UT_EVENT_RMA_ATOMIC:
        return WRITE(RmaAtomic, id, high, atomic_type(low), words[1], words[2], words[3]);
    case UT_EVENT_RMA_DONE:
        return WRITE(RmaOpCompleteBlocking, id, words[0]);
    case UT_EVENT_RMA_REQUEST_DONE:
        return WRITE(RmaOpCompleteNonBlocking, id, words[0]);
    case UT_EVENT_RMA_TESTED:
        return WRITE(RmaOpTest, id, words[0]);
    case UT_EVENT_RMA_LOCK:
        return WRITE(RmaRequestLock, id, high, WINDOW_LOCK,
                     low ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
    case UT_EVENT_RMA_UNLOCK:
        return WRITE(RmaReleaseLock, id, low, WINDOW_LOCK);
    case UT_EVENT_RMA_GROUP_SYNC:
        if (!ut_spool_defines(unified->spool, low, UT_KIND_GROUP))
            return OTF2_ERROR_INVALID_DATA;
        return WRITE(RmaGroupSync, high, id, UT_FIRST_MPI_GROUP + ut_unified_ordinal(unified, low));
    case UT_EVENT_IO_OPEN:
        return write_open(writer, now, id, words[0]);
    case UT_EVENT_IO_CLOSE:
        return WRITE(IoDestroyHandle, id);
    case UT_EVENT_IO_DELETE:
        return WRITE(IoDeleteFile, UT_BY_MPI, id);
    case UT_EVENT_IO_UNLINK:
        return WRITE(IoDeleteFile, UT_BY_POSIX, id);
    case UT_EVENT_IO_SEEK:
        return WRITE(IoSeek, id, (int64_t)words[0], (OTF2_IoSeekOption)words[1], words[2]);
    case UT_EVENT_IO_BEGIN:
        return write_transfer(writer, now, id, words);
    case UT_EVENT_IO_ISSUED:
        return WRITE(IoOperationIssued, id, words[0]);
    case UT_EVENT_IO_TESTED:
        return WRITE(IoOperationTest, id, words[0]);
    case UT_EVENT_IO_CANCELLED:
        return WRITE(IoOperationCancelled, id, words[0]);
    case UT_EVENT_IO_DONE:
        return WRITE(IoOperationComplete, id, words[0], words[1]);
    default:
        return OTF2_SUCCESS;
    }
}
