/* Usage: simulated_archive FOLDER REGION... Writes the archive of a job that planted_delays.py has
 * simulated. The input is a stream of 64-bit words:
 *
 * - the time at which the job ends, in nanoseconds, and the number of communicators;
 * - the size and the members of each communicator, of which the first has all ranks in order;
 * - the records of each rank, and then END. A record is its kind, its time and its fields. */
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum kind {
    END,
    ENTER,
    LEAVE,
    SEND,
    RECEIVE,
    ISEND,
    ISEND_DONE,
    IRECV,
    IRECV_DONE,
    COLLECTIVE,
    COLLECTIVE_DONE,
    ICOLLECTIVE,
    ICOLLECTIVE_DONE,
    KINDS
};

enum { MOST_RANKS = 64, MOST_COMMS = 64, MOST_FIELDS = 6, CHUNK = 1 << 18 };

struct job {
    uint64_t end_ns;
    uint32_t comm_count;
    uint32_t sizes[MOST_COMMS];
    uint64_t members[MOST_COMMS][MOST_RANKS];
    uint64_t events[MOST_RANKS];
};

static OTF2_FlushType always(void *context, OTF2_FileType type, OTF2_LocationRef location,
                             void *caller, bool is_last)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_last;
    return OTF2_FLUSH;
}

static uint64_t word_up_to(uint64_t most)
{
    uint64_t word;

    if (fread(&word, sizeof word, 1, stdin) != 1 || word > most) {
        fputs("simulated_archive: the input is cut off or out of range\n", stderr);
        exit(1);
    }
    return word;
}

/* A message's fields are the peer, the communicator, the tag and the bytes. A collective's are the
 * operation, the communicator, the root, and the bytes sent and received. A request comes last. */
static OTF2_ErrorCode write_record(OTF2_EvtWriter *writer, enum kind kind)
{
    static const int field_counts[KINDS] = {
        [ENTER] = 1,      [LEAVE] = 1,           [SEND] = 4,        [RECEIVE] = 4,
        [ISEND] = 5,      [ISEND_DONE] = 1,      [IRECV] = 1,       [IRECV_DONE] = 5,
        [COLLECTIVE] = 0, [COLLECTIVE_DONE] = 5, [ICOLLECTIVE] = 1, [ICOLLECTIVE_DONE] = 6,
    };
    uint64_t ns = word_up_to(UINT64_MAX);
    uint32_t f[MOST_FIELDS] = { 0 };

    for (int i = 0; i < field_counts[kind]; i++)
        f[i] = (uint32_t)word_up_to(UINT32_MAX);
    switch (kind) {
    case ENTER:
        return OTF2_EvtWriter_Enter(writer, NULL, ns, f[0]);
    case LEAVE:
        return OTF2_EvtWriter_Leave(writer, NULL, ns, f[0]);
    case SEND:
        return OTF2_EvtWriter_MpiSend(writer, NULL, ns, f[0], f[1], f[2], f[3]);
    case RECEIVE:
        return OTF2_EvtWriter_MpiRecv(writer, NULL, ns, f[0], f[1], f[2], f[3]);
    case ISEND:
        return OTF2_EvtWriter_MpiIsend(writer, NULL, ns, f[0], f[1], f[2], f[3], f[4]);
    case ISEND_DONE:
        return OTF2_EvtWriter_MpiIsendComplete(writer, NULL, ns, f[0]);
    case IRECV:
        return OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, ns, f[0]);
    case IRECV_DONE:
        return OTF2_EvtWriter_MpiIrecv(writer, NULL, ns, f[0], f[1], f[2], f[3], f[4]);
    case COLLECTIVE:
        return OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, ns);
    case COLLECTIVE_DONE:
        return OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, ns, f[0], f[1], f[2], f[3], f[4]);
    case ICOLLECTIVE:
        return OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, NULL, ns, f[0]);
    default:
        return OTF2_EvtWriter_NonBlockingCollectiveComplete(writer, NULL, ns, f[0], f[1], f[2],
                                                            f[3], f[4], f[5]);
    }
}

static void define(OTF2_GlobalDefWriter *writer, const struct job *job, char **regions)
{
    const OTF2_StringRef empty = 0;

    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, job->end_ns,
                                              OTF2_UNDEFINED_TIMESTAMP);
    OTF2_GlobalDefWriter_WriteString(writer, empty, "");
    for (uint32_t i = 0; regions[i]; i++) {
        bool is_mpi = strncmp(regions[i], "MPI_", 4) == 0;

        OTF2_GlobalDefWriter_WriteString(writer, i + 1, regions[i]);
        OTF2_GlobalDefWriter_WriteRegion(writer, i, i + 1, i + 1, empty, OTF2_REGION_ROLE_FUNCTION,
                                         is_mpi ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER, 0, empty,
                                         0, 0);
    }
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, empty, empty,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t rank = 0; rank < job->sizes[0]; rank++) {
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, empty,
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(writer, rank, empty, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           job->events[rank], rank);
    }
    OTF2_GlobalDefWriter_WriteGroup(writer, 0, empty, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, 0, job->sizes[0], job->members[0]);
    for (uint32_t i = 0; i < job->comm_count; i++) {
        OTF2_GlobalDefWriter_WriteGroup(writer, i + 1, empty, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, 0, job->sizes[i], job->members[i]);
        OTF2_GlobalDefWriter_WriteComm(writer, i, empty, i + 1, i ? 0 : OTF2_UNDEFINED_COMM, 0);
    }
}

int main(int argc, char **argv)
{
    static const OTF2_FlushCallbacks flushing = { always, NULL };
    static struct job job;

    if (argc < 3)
        return 2;
    job.end_ns = word_up_to(UINT64_MAX);
    job.comm_count = (uint32_t)word_up_to(MOST_COMMS);
    for (uint32_t i = 0; i < job.comm_count; i++) {
        job.sizes[i] = (uint32_t)word_up_to(MOST_RANKS);
        for (uint32_t member = 0; member < job.sizes[i]; member++)
            job.members[i][member] = word_up_to(MOST_RANKS - 1);
    }

    OTF2_Archive *archive = OTF2_Archive_Open(argv[1], "traces", OTF2_FILEMODE_WRITE, CHUNK, CHUNK,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);

    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    if (OTF2_Archive_SetSerialCollectiveCallbacks(archive) != OTF2_SUCCESS)
        return 1;
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t rank = 0; rank < job.sizes[0]; rank++) {
        OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, rank);

        for (enum kind kind; (kind = word_up_to(KINDS - 1)) != END; job.events[rank]++) {
            if (write_record(writer, kind) != OTF2_SUCCESS)
                return 1;
        }
        OTF2_Archive_CloseEvtWriter(archive, writer);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank));
    }
    OTF2_Archive_CloseDefFiles(archive);
    OTF2_Archive_CloseEvtFiles(archive);
    define(OTF2_Archive_GetGlobalDefWriter(archive), &job, &argv[2]);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
