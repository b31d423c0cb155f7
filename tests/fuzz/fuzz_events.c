/* An event file of OTF2. All three locations of a fixed archive get it: two threads of one rank, of
 * which the second has mapping tables and clock offsets, and another rank. */
#include "support.h"

#include "base/files.h"
#include "results/archive/ids.h"
#include "tool/index/scan/scan.h"

#include <fcntl.h>
#include <otf2/otf2.h>
#include <unistd.h>

/* OTF2 allows no chunk so small, but an input should have several. */
enum { CHUNK_BYTES = 1024 };
enum { LOCATIONS = 3, MAPPED = 1, SMALLEST_BUFFER_BYTES = 1 };

static const struct {
    const char *name;
    OTF2_Paradigm paradigm;
    OTF2_RegionRole role;
} regions[] = {
    { "a", OTF2_PARADIGM_USER, OTF2_REGION_ROLE_FUNCTION },
    { "b", OTF2_PARADIGM_SAMPLING, OTF2_REGION_ROLE_FUNCTION },
    { "MPI_Recv", OTF2_PARADIGM_MPI, OTF2_REGION_ROLE_FUNCTION },
    { "MPI_Test", OTF2_PARADIGM_MPI, OTF2_REGION_ROLE_FUNCTION },
    { "MPI_Init", OTF2_PARADIGM_MPI, OTF2_REGION_ROLE_FUNCTION },
    { "MPI_Finalize", OTF2_PARADIGM_MPI, OTF2_REGION_ROLE_FUNCTION },
    { "MPI_Win_complete", OTF2_PARADIGM_MPI, OTF2_REGION_ROLE_FUNCTION },
    { "pthread_mutex_lock", OTF2_PARADIGM_PTHREAD, OTF2_REGION_ROLE_FUNCTION },
    { "pthread_barrier_wait", OTF2_PARADIGM_PTHREAD, OTF2_REGION_ROLE_FUNCTION },
    { "pthread_join", OTF2_PARADIGM_PTHREAD, OTF2_REGION_ROLE_FUNCTION },
    { "pthread_cond_wait", OTF2_PARADIGM_PTHREAD, OTF2_REGION_ROLE_FUNCTION },
    { "!$omp parallel", OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_PARALLEL },
    { "!$omp barrier", OTF2_PARADIGM_OPENMP, OTF2_REGION_ROLE_BARRIER },
    { "TRACE BUFFER FLUSH", OTF2_PARADIGM_MEASUREMENT_SYSTEM, OTF2_REGION_ROLE_ARTIFICIAL },
};

static struct ut_trace trace;
static const char *event_paths[LOCATIONS], *shard_path;

static OTF2_StringRef text(OTF2_GlobalDefWriter *writer, const char *value)
{
    static OTF2_StringRef count;

    OTF2_GlobalDefWriter_WriteString(writer, count, value);
    return count++;
}

static void define_job(OTF2_GlobalDefWriter *writer, OTF2_StringRef name)
{
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000, 0, 10000, 0);
    for (uint32_t i = 0; i < LOCATIONS; i++)
        OTF2_GlobalDefWriter_WriteLocation(writer, i, name, OTF2_LOCATION_TYPE_CPU_THREAD, 0,
                                           i / 2);
    OTF2_GlobalDefWriter_WriteGroup(writer, 0, name, OTF2_GROUP_TYPE_COMM_LOCATIONS,
                                    OTF2_PARADIGM_MPI, 0, 2, (uint64_t[]){ 0, 2 });
    for (uint32_t i = 1; i <= 2; i++)
        OTF2_GlobalDefWriter_WriteGroup(writer, i, name, OTF2_GROUP_TYPE_COMM_GROUP,
                                        OTF2_PARADIGM_MPI, 0, i, (uint64_t[]){ 1, 0 });
    OTF2_GlobalDefWriter_WriteComm(writer, 0, name, 2, OTF2_UNDEFINED_COMM, 0);
    OTF2_GlobalDefWriter_WriteInterComm(writer, 1, name, 1, 2, 0, 0);
    OTF2_GlobalDefWriter_WriteRmaWin(writer, 0, name, 0, 0);
}

static void define_code(OTF2_GlobalDefWriter *writer, OTF2_StringRef name)
{
    static const char *const metrics[] = { "total", UT_NO_CORE_METRIC_NAME, UT_ASLEEP_METRIC_NAME };

    for (uint32_t i = 0; i < UT_COUNT_OF(regions); i++) {
        OTF2_GlobalDefWriter_WriteRegion(writer, i, text(writer, regions[i].name), name, name,
                                         regions[i].role, regions[i].paradigm, 0, name, 1, 1);
        OTF2_GlobalDefWriter_WriteCallingContext(writer, i, i, 0, OTF2_UNDEFINED_CALLING_CONTEXT);
    }
    for (uint32_t i = 0; i < UT_COUNT_OF(metrics); i++) {
        OTF2_GlobalDefWriter_WriteMetricMember(writer, i, text(writer, metrics[i]), name, 0,
                                               OTF2_METRIC_ACCUMULATED_START, OTF2_TYPE_UINT64,
                                               OTF2_BASE_DECIMAL, 0, name);
        OTF2_GlobalDefWriter_WriteMetricClass(writer, i, 2, (uint32_t[]){ i, i + 1 },
                                              OTF2_METRIC_SYNCHRONOUS, 0);
    }
    OTF2_GlobalDefWriter_WriteSourceCodeLocation(writer, 0, name, 1);
    OTF2_GlobalDefWriter_WriteAttribute(writer, 1, text(writer, UT_SOURCE_ATTRIBUTE_NAME), name, 0);
    OTF2_GlobalDefWriter_WriteAttribute(writer, 2, text(writer, UT_STACK_ATTRIBUTE_NAME), name, 0);
    OTF2_GlobalDefWriter_WriteParameter(writer, 1, text(writer, UT_BARRIER_PARAMETER_NAME), 0);
}

static void define_own(OTF2_DefWriter *writer)
{
    for (int type = 0; type < OTF2_MAPPING_MAX; type++) {
        OTF2_IdMap *map =
            OTF2_IdMap_CreateFromUint32Array(5, (uint32_t[]){ 0, 1, 2, 4, 3 }, type % 2);

        OTF2_DefWriter_WriteMappingTable(writer, (OTF2_MappingType)type, map);
        OTF2_IdMap_Free(map);
    }
    OTF2_DefWriter_WriteClockOffset(writer, 1500, -20, 0);
    OTF2_DefWriter_WriteClockOffset(writer, 2000, 30, 0);
    OTF2_DefWriter_WriteClockOffset(writer, 2010, 60, 0);
}

static OTF2_FlushType always(UT_UNUSED void *data, UT_UNUSED OTF2_FileType type,
                             UT_UNUSED OTF2_LocationRef location, UT_UNUSED void *caller,
                             UT_UNUSED bool is_final)
{
    return OTF2_FLUSH;
}

static void set_up(void)
{
    static const OTF2_FlushCallbacks flush = { always, NULL };

    scratch_clear();

    OTF2_Archive *archive =
        OTF2_Archive_Open(scratch_path("."), "t", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);

    OTF2_Archive_SetFlushCallbacks(archive, &flush, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenDefFiles(archive);
    define_own(OTF2_Archive_GetDefWriter(archive, MAPPED));

    OTF2_GlobalDefWriter *writer = OTF2_Archive_GetGlobalDefWriter(archive);
    OTF2_StringRef name = text(writer, "name");

    define_job(writer, name);
    define_code(writer, name);
    REQUIRE(OTF2_Archive_Close(archive) == OTF2_SUCCESS);
    REQUIRE(!ut_trace_open(&trace, scratch_path("t.otf2")));
    trace.event_chunk_bytes = CHUNK_BYTES;
    event_paths[0] = scratch_path("t/0.evt");
    event_paths[1] = scratch_path("t/1.evt");
    event_paths[2] = scratch_path("t/2.evt");
    shard_path = scratch_path("shard");
}

static int create(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);

    REQUIRE(fd >= 0);
    return fd;
}

/* A view reads each location only once. */
static void read_all(struct ut_stream *stream, struct ut_reading reading)
{
    static struct ut_trace view;

    ut_trace_view_open(&view, &trace, 0, LOCATIONS);
    ut_stream_open(stream, &view, MAPPED, reading, UT_FILE_SOUND);
    ut_stream_fill(stream, UINT32_MAX);
    ut_trace_view_close(&view);
}

/* The size of the buffer must make no difference. */
static void compare_buffers(void)
{
    struct ut_stream one, other;

    read_all(&one, (struct ut_reading){ CHUNK_BYTES, true });
    read_all(&other, (struct ut_reading){ SMALLEST_BUFFER_BYTES, false });
    REQUIRE(one.count == other.count && one.is_damaged == other.is_damaged &&
            one.flaw == other.flaw);
    for (uint32_t i = 0; i < one.count; i++) {
        const struct ut_trace_event *a = &one.events[i], *b = &other.events[i];

        REQUIRE(a->time == b->time && a->type == b->type && a->id == b->id && a->peer == b->peer &&
                a->tag == b->tag && a->sent == b->sent && a->received == b->received &&
                a->request == b->request);
    }
    ut_stream_close(&one);
    ut_stream_close(&other);
}

static void ignore_progress(UT_UNUSED struct ut_scan *scan, UT_UNUSED double part)
{
}

static void scan_all(struct ut_trace *view)
{
    static struct ut_index_contents found;
    struct ut_large_file file = { .fd = create(shard_path) };
    struct ut_shard_writer shard = { .file = &file };
    struct ut_scan scan = {
        { .cut_ns = UINT64_MAX }, view, &shard, &found, .advance = ignore_progress
    };

    ut_index_contents_start(&found);
    ut_scan_process(&scan, 0, 2, false);
    ut_scan_process(&scan, 2, 1, true);
    ut_shard_writer_close(&shard);
    REQUIRE(!file.error);
    ut_scan_free(&scan);
    ut_index_contents_free(&found);
    close(file.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ut_trace view;

    if (!shard_path)
        set_up();
    for (int i = 0; i < LOCATIONS; i++) {
        int fd = create(event_paths[i]);

        REQUIRE(ut_write_at(fd, data, size, 0));
        close(fd);
    }
    compare_buffers();
    ut_trace_view_open(&view, &trace, 0, LOCATIONS);
    scan_all(&view);
    ut_trace_view_close(&view);
    return 0;
}
