/* The format of OTF2's event files: the chunks, and the records that we read or write, with their
 * ids and their fields in the order of the file. The archive's encoder, the parser, the callbacks
 * for OTF2's reader and decode.h's declarations are made from this. */
#ifndef UT_OTF2_RECORDS_H
#define UT_OTF2_RECORDS_H

#include <stdbool.h>

/* A file is a series of chunks. Each starts with its mark, its byte order, and the numbers of its
 * first and last event. A record is its type, its length and its body. */
enum { UT_CHUNK_MARK = 3, UT_LITTLE_ENDIAN_MARK = 0x42, UT_BIG_ENDIAN_MARK = 0x23 };
enum { UT_CHUNK_HEADER_BYTES = 18 };
enum { UT_END_OF_CHUNK = 0, UT_END_OF_BUFFER = 1, UT_END_OF_FILE = 2 }; /* types without a length */
enum { UT_LONG_LENGTH = 0xff }; /* eight bytes of length follow */

/* A time, which has no length, holds for all records up to the next one. A list of attributes
 * belongs to the record after it. */
enum { UT_TIME_RECORD = 5, UT_ATTRIBUTES_RECORD = 6 };
enum { UT_MOST_ATTRIBUTE_BYTES = 15, UT_MOST_COUNT_BYTES = 5 };

/* A compressed number is its size and that many bytes. This size stands for all bits set. */
enum { UT_ALL_BITS = 0xff };

/* These records are one compressed number, whose size stands in the place of the length: Enter,
 * Leave, four of MPI's requests, OmpFork, and three of OpenMP's tasks. */
static const bool UT_IS_ONE_NUMBER[256] = {
    [12] = true, [13] = true, [16] = true, [17] = true, [20] = true,
    [21] = true, [24] = true, [28] = true, [29] = true, [30] = true,
};

/* A field is F(type, name, mapping). The mapping is OTF2's name for the table that turns a
 * location's own ref into the archive's, or NONE. */
/* clang-format off */
#define UT_NO_FIELDS(F)
#define UT_MODE_FIELDS(F)        F(uint8_t, mode, NONE)
#define UT_STATUS_FIELDS(F)      F(int64_t, status, NONE)
#define UT_PARAMETER_FIELDS(F)   F(uint32_t, parameter, PARAMETER) F(uint64_t, value, NONE)
#define UT_CONTEXT_FIELDS(F)     F(uint32_t, context, CALLING_CONTEXT)
#define UT_UNWOUND_FIELDS(F)     UT_CONTEXT_FIELDS(F) F(uint32_t, distance, NONE)
#define UT_SAMPLE_FIELDS(F)      UT_UNWOUND_FIELDS(F) F(uint32_t, generator, INTERRUPT_GENERATOR)

#define UT_COMM_FIELDS(F)        F(uint32_t, comm, COMM)
#define UT_REQUEST_FIELDS(F)     F(uint64_t, request, NONE)
#define UT_BYTES_FIELDS(F)       F(uint64_t, sent, NONE) F(uint64_t, received, NONE)
#define UT_MESSAGE_FIELDS(F)     F(uint32_t, peer, NONE) F(uint32_t, comm, COMM) \
                                 F(uint32_t, tag, NONE) F(uint64_t, bytes, NONE)
#define UT_IMESSAGE_FIELDS(F)    UT_MESSAGE_FIELDS(F) UT_REQUEST_FIELDS(F)
#define UT_COLLECTIVE_FIELDS(F)  F(uint8_t, operation, NONE) F(uint32_t, comm, COMM) \
                                 F(uint32_t, root, NONE) UT_BYTES_FIELDS(F)
#define UT_ICOLLECTIVE_FIELDS(F) UT_COLLECTIVE_FIELDS(F) UT_REQUEST_FIELDS(F)

#define UT_SYNC_FIELDS(F)        F(uint32_t, level, NONE) F(uint32_t, window, RMA_WIN)
#define UT_WINDOW_END_FIELDS(F)  F(uint8_t, operation, NONE) UT_SYNC_FIELDS(F) \
                                 F(uint32_t, root, NONE) UT_BYTES_FIELDS(F)
#define UT_GROUP_SYNC_FIELDS(F)  UT_SYNC_FIELDS(F) F(uint32_t, with, GROUP)
#define UT_TARGET_FIELDS(F)      F(uint32_t, window, RMA_WIN) F(uint32_t, target, NONE)
#define UT_WIN_UNLOCK_FIELDS(F)  UT_TARGET_FIELDS(F) F(uint64_t, lock, NONE)
#define UT_WIN_LOCK_FIELDS(F)    UT_WIN_UNLOCK_FIELDS(F) F(uint8_t, type, NONE)
#define UT_ACCESS_FIELDS(F)      UT_TARGET_FIELDS(F) F(uint64_t, bytes, NONE) UT_REQUEST_FIELDS(F)
#define UT_ATOMIC_FIELDS(F)      UT_TARGET_FIELDS(F) F(uint8_t, type, NONE) UT_BYTES_FIELDS(F) \
                                 UT_REQUEST_FIELDS(F)
#define UT_WINDOW_FIELDS(F)      F(uint32_t, window, RMA_WIN)
#define UT_ACCESS_DONE_FIELDS(F) UT_WINDOW_FIELDS(F) UT_REQUEST_FIELDS(F)

#define UT_PARADIGM_FIELDS(F)    F(uint8_t, paradigm, NONE)
#define UT_FORK_FIELDS(F)        UT_PARADIGM_FIELDS(F) F(uint32_t, threads, NONE)
#define UT_LOCK_FIELDS(F)        UT_PARADIGM_FIELDS(F) F(uint32_t, lock, NONE) \
                                 F(uint32_t, order, NONE)
#define UT_TEAM_FIELDS(F)        F(uint32_t, team, COMM)
#define UT_TASK_FIELDS(F)        UT_TEAM_FIELDS(F) F(uint32_t, creator, NONE) \
                                 F(uint32_t, generation, NONE)
#define UT_THREAD_FIELDS(F)      F(uint32_t, contingent, COMM) F(uint64_t, number, NONE)

#define UT_HANDLE_FIELDS(F)      F(uint32_t, handle, IO_HANDLE)
#define UT_IO_BEGIN_FIELDS(F)    UT_HANDLE_FIELDS(F) UT_MODE_FIELDS(F) F(uint32_t, flags, NONE) \
                                 F(uint64_t, bytes_asked, NONE) UT_REQUEST_FIELDS(F)
#define UT_IO_OPEN_FIELDS(F)     UT_HANDLE_FIELDS(F) UT_MODE_FIELDS(F) \
                                 F(uint32_t, creation_flags, NONE) F(uint32_t, status_flags, NONE)
#define UT_IO_SEEK_FIELDS(F)     UT_HANDLE_FIELDS(F) F(int64_t, offset, NONE) \
                                 F(uint8_t, whence, NONE) F(uint64_t, result, NONE)
#define UT_IO_DONE_FIELDS(F)     UT_HANDLE_FIELDS(F) F(uint64_t, bytes, NONE) UT_REQUEST_FIELDS(F)
#define UT_IO_REQUEST_FIELDS(F)  UT_HANDLE_FIELDS(F) UT_REQUEST_FIELDS(F)
#define UT_IO_DELETE_FIELDS(F)   UT_PARADIGM_FIELDS(F) F(uint32_t, file, IO_FILE)

/* X(id, OTF2's name, the end of the name of the function in decode.c, fields) */
#define UT_EVENT_RECORDS(X) \
    X(11, MeasurementOnOff,              switch,            UT_MODE_FIELDS) \
    X(14, MpiSend,                       send,              UT_MESSAGE_FIELDS) \
    X(15, MpiIsend,                      isend,             UT_IMESSAGE_FIELDS) \
    X(16, MpiIsendComplete,              isend_done,        UT_REQUEST_FIELDS) \
    X(17, MpiIrecvRequest,               irecv_posted,      UT_REQUEST_FIELDS) \
    X(18, MpiRecv,                       receive,           UT_MESSAGE_FIELDS) \
    X(19, MpiIrecv,                      irecv,             UT_IMESSAGE_FIELDS) \
    X(21, MpiRequestCancelled,           cancelled,         UT_REQUEST_FIELDS) \
    X(22, MpiCollectiveBegin,            collective_begin,  UT_NO_FIELDS) \
    X(23, MpiCollectiveEnd,              collective_end,    UT_COLLECTIVE_FIELDS) \
    X(34, ParameterUnsignedInt,          parameter,         UT_PARAMETER_FIELDS) \
    X(37, RmaCollectiveBegin,            collective_begin,  UT_NO_FIELDS) \
    X(38, RmaCollectiveEnd,              window_end,        UT_WINDOW_END_FIELDS) \
    X(39, RmaGroupSync,                  group_sync,        UT_GROUP_SYNC_FIELDS) \
    X(40, RmaRequestLock,                window_lock,       UT_WIN_LOCK_FIELDS) \
    X(41, RmaAcquireLock,                window_lock,       UT_WIN_LOCK_FIELDS) \
    X(43, RmaReleaseLock,                window_unlock,     UT_WIN_UNLOCK_FIELDS) \
    X(46, RmaPut,                        put,               UT_ACCESS_FIELDS) \
    X(47, RmaGet,                        get,               UT_ACCESS_FIELDS) \
    X(48, RmaAtomic,                     atomic,            UT_ATOMIC_FIELDS) \
    X(53, ThreadFork,                    fork,              UT_FORK_FIELDS) \
    X(54, ThreadJoin,                    join,              UT_PARADIGM_FIELDS) \
    X(55, ThreadTeamBegin,               team,              UT_TEAM_FIELDS) \
    X(57, ThreadAcquireLock,             acquire,           UT_LOCK_FIELDS) \
    X(58, ThreadReleaseLock,             release,           UT_LOCK_FIELDS) \
    X(62, ThreadCreate,                  thread_gives,      UT_THREAD_FIELDS) \
    X(63, ThreadBegin,                   thread_takes,      UT_THREAD_FIELDS) \
    X(64, ThreadWait,                    thread_takes,      UT_THREAD_FIELDS) \
    X(65, ThreadEnd,                     thread_gives,      UT_THREAD_FIELDS) \
    X(67, CallingContextLeave,           context_leave,     UT_CONTEXT_FIELDS) \
    X(68, CallingContextSample,          sample,            UT_SAMPLE_FIELDS) \
    X(69, IoCreateHandle,                io_open,           UT_IO_OPEN_FIELDS) \
    X(70, IoDestroyHandle,               io_close,          UT_HANDLE_FIELDS) \
    X(72, IoSeek,                        io_seek,           UT_IO_SEEK_FIELDS) \
    X(75, IoOperationBegin,              io_begin,          UT_IO_BEGIN_FIELDS) \
    X(78, IoOperationComplete,           io_done,           UT_IO_DONE_FIELDS) \
    X(79, IoOperationCancelled,          io_cancelled,      UT_IO_REQUEST_FIELDS) \
    X(84, ProgramEnd,                    program_end,       UT_STATUS_FIELDS) \
    X(85, NonBlockingCollectiveRequest,  collective_posted, UT_REQUEST_FIELDS) \
    X(86, NonBlockingCollectiveComplete, collective_done,   UT_ICOLLECTIVE_FIELDS)

/* We write these too, but skip them when we read. */
#define UT_SKIPPED_RECORDS(X) \
    X(20, MpiRequestTest,                none,              UT_REQUEST_FIELDS) \
    X(35, RmaWinCreate,                  none,              UT_WINDOW_FIELDS) \
    X(36, RmaWinDestroy,                 none,              UT_WINDOW_FIELDS) \
    X(49, RmaOpCompleteBlocking,         none,              UT_ACCESS_DONE_FIELDS) \
    X(50, RmaOpCompleteNonBlocking,      none,              UT_ACCESS_DONE_FIELDS) \
    X(51, RmaOpTest,                     none,              UT_ACCESS_DONE_FIELDS) \
    X(56, ThreadTeamEnd,                 none,              UT_TEAM_FIELDS) \
    X(59, ThreadTaskCreate,              none,              UT_TASK_FIELDS) \
    X(60, ThreadTaskSwitch,              none,              UT_TASK_FIELDS) \
    X(61, ThreadTaskComplete,            none,              UT_TASK_FIELDS) \
    X(74, IoDeleteFile,                  none,              UT_IO_DELETE_FIELDS) \
    X(76, IoOperationTest,               none,              UT_IO_REQUEST_FIELDS) \
    X(77, IoOperationIssued,             none,              UT_IO_REQUEST_FIELDS) \
    X(87, CommCreate,                    none,              UT_COMM_FIELDS) \
    X(88, CommDestroy,                   none,              UT_COMM_FIELDS)
/* clang-format on */

/* These are written out by hand, since they are frequent, or have attributes, arrays or a time. */
enum {
    UT_FLUSH_RECORD = 10,
    UT_ENTER_RECORD = 12,
    UT_LEAVE_RECORD = 13,
    UT_METRIC_RECORD = 31,
    UT_CONTEXT_ENTER_RECORD = 66,
    UT_PROGRAM_BEGIN_RECORD = 83,
};

#define UT_FIELD_PARAMETER(type, name, mapping) , type name
#define UT_FIELD_ARGUMENT(type, name, mapping) , name

#endif
