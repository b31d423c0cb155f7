/* Usage: ring_archive RANKS STEPS. Writes the archive of a job that never ran, in the folder
 * "ring". In each step a rank works, passes a message to the next, and joins a reduction: 12
 * events. */
#include <otf2/otf2.h>
#include <stdlib.h>

enum { WORK, EXCHANGE, REDUCE, STEP_NS = 1000000, CALL_NS = 20000, CHUNK = 1 << 20 };

static OTF2_FlushType always(void *data, OTF2_FileType type, OTF2_LocationRef location,
                             void *caller, bool is_final)
{
    (void)data, (void)type, (void)location, (void)caller, (void)is_final;
    return OTF2_FLUSH;
}

/* One in a hundred ranks has more to do. */
static uint64_t work_ns(uint64_t rank, uint64_t step)
{
    return STEP_NS * (rank % 100 == 37 ? 7 : 4) / 10 +
           (rank * 7919 + step * 104729) % (STEP_NS / 10);
}

static void write_step(OTF2_EvtWriter *writer, uint32_t rank, uint32_t ranks, uint64_t step)
{
    uint32_t left = (rank + ranks - 1) % ranks;
    uint64_t start = step * STEP_NS, sent = start + work_ns(rank, step);
    uint64_t arrived = start + work_ns(left, step), end = start + STEP_NS;
    uint64_t received = (sent > arrived ? sent : arrived) + CALL_NS;

    OTF2_EvtWriter_Enter(writer, NULL, start, WORK);
    OTF2_EvtWriter_Leave(writer, NULL, sent, WORK);
    OTF2_EvtWriter_Enter(writer, NULL, sent, EXCHANGE);
    OTF2_EvtWriter_MpiSend(writer, NULL, sent, (rank + 1) % ranks, 0, 0, 8192);
    OTF2_EvtWriter_MpiRecv(writer, NULL, received, left, 0, 0, 8192);
    OTF2_EvtWriter_Leave(writer, NULL, received, EXCHANGE);
    OTF2_EvtWriter_Enter(writer, NULL, received, WORK);
    OTF2_EvtWriter_Leave(writer, NULL, received += CALL_NS, WORK);
    OTF2_EvtWriter_Enter(writer, NULL, received, REDUCE);
    OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, received);
    OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, end, OTF2_COLLECTIVE_OP_ALLREDUCE, 0,
                                    OTF2_COLLECTIVE_ROOT_NONE, 8, 8);
    OTF2_EvtWriter_Leave(writer, NULL, end, REDUCE);
}

static void write_definitions(OTF2_GlobalDefWriter *writer, uint32_t ranks, uint64_t steps)
{
    static const char *const names[] = { "work", "MPI_Sendrecv", "MPI_Allreduce", "" };
    const OTF2_StringRef empty = 3;
    uint64_t *members = calloc(ranks, sizeof *members);

    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, steps * STEP_NS, 0);
    for (uint32_t i = 0; i <= empty; i++)
        OTF2_GlobalDefWriter_WriteString(writer, i, names[i]);
    for (uint32_t i = WORK; i <= REDUCE; i++)
        OTF2_GlobalDefWriter_WriteRegion(writer, i, i, i, empty, OTF2_REGION_ROLE_FUNCTION,
                                         i == WORK ? OTF2_PARADIGM_USER : OTF2_PARADIGM_MPI, 0,
                                         empty, 0, 0);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, empty, empty,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t rank = 0; members && rank < ranks; rank++) {
        members[rank] = rank;
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, empty,
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
        OTF2_GlobalDefWriter_WriteLocation(writer, rank, empty, OTF2_LOCATION_TYPE_CPU_THREAD,
                                           12 * steps, rank);
    }
    OTF2_GlobalDefWriter_WriteGroup(writer, 0, empty, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, 0, ranks, members);
    OTF2_GlobalDefWriter_WriteGroup(writer, 1, empty, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                                    0, ranks, members);
    OTF2_GlobalDefWriter_WriteComm(writer, 0, empty, 1, OTF2_UNDEFINED_COMM, 0);
    free(members);
}

int main(int argc, char **argv)
{
    static const OTF2_FlushCallbacks flushing = { always, NULL };

    uint32_t ranks = argc == 3 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0;

    if (ranks == 0)
        return 2;

    uint64_t steps = strtoul(argv[2], NULL, 10);
    OTF2_Archive *archive = OTF2_Archive_Open("ring", "traces", OTF2_FILEMODE_WRITE, CHUNK, CHUNK,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);

    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, rank);

        for (uint64_t step = 0; step < steps; step++)
            write_step(writer, rank, ranks, step);
        OTF2_Archive_CloseEvtWriter(archive, writer);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, rank));
    }
    OTF2_Archive_CloseDefFiles(archive);
    OTF2_Archive_CloseEvtFiles(archive);
    write_definitions(OTF2_Archive_GetGlobalDefWriter(archive), ranks, steps);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
