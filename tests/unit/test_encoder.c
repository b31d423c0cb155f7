/* The encoder of event files against OTF2's own writer. */
#include "base/files.h"
#include "results/archive/sample_events.h"

#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

enum { MOST_ARGUMENTS = 300 };

/* The same location, written both ways. */
static struct {
    char directory[32], path[PATH_MAX];
    uint64_t draws, time;
    struct ut_spare_cores cores;
    struct ut_encoder encoder;
    struct ut_attributes attributes;
    OTF2_Archive *archive;
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *list;
} both;

static uint64_t draw(void)
{
    both.draws++;
    return XXH64(&both.draws, sizeof both.draws, 0);
}

/* Of each size, and often at the edge of one. */
static uint64_t draw_number(void)
{
    uint64_t all_bits = UINT64_MAX >> draw() % 8 * 8;
    const uint64_t choices[] = { 0, all_bits, all_bits + 1, draw() & all_bits,
                                 draw() >> draw() % 64 };

    return choices[draw() % UT_COUNT_OF(choices)];
}

static OTF2_FlushType always_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)context, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

static const char *path_of(const char *name)
{
    assert_true(ut_path_format(both.path, "%s/%s", both.directory, name));
    return both.path;
}

static void begin(uint64_t seed, uint32_t spare_cores)
{
    static const OTF2_FlushCallbacks flushing = { .otf2_pre_flush = always_flush };

    memset(&both, 0, sizeof both);
    both.draws = seed << 40;
    snprintf(both.directory, sizeof both.directory, "encoder-XXXXXX");
    assert_non_null(mkdtemp(both.directory));
    both.archive =
        OTF2_Archive_Open(both.directory, "t", OTF2_FILEMODE_WRITE, UT_EVENT_CHUNK,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(both.archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(both.archive);
    OTF2_Archive_OpenEvtFiles(both.archive);
    both.writer = OTF2_Archive_GetEvtWriter(both.archive, 0);
    both.list = OTF2_AttributeList_New();
    ut_spare_cores_find(&both.cores, &(struct ut_transport){ .size = 1 });
    both.cores.idle = spare_cores;
    assert_true(ut_encoder_open(&both.encoder, path_of("ours"), &both.cores));
}

static void close_archive(void)
{
    OTF2_AttributeList_Delete(both.list);
    assert_int_equal(OTF2_Archive_CloseEvtWriter(both.archive, both.writer), OTF2_SUCCESS);
    OTF2_Archive_CloseEvtFiles(both.archive);
    OTF2_Archive_Close(both.archive);
}

static void remove_files(void)
{
    static const char *const names[] = { "ours", "t/0.evt", "t", "t.otf2", "t.def", "" };

    for (size_t i = 0; i < UT_COUNT_OF(names); i++)
        (void)remove(path_of(names[i]));
}

static unsigned char *read_file(const char *name, size_t *size)
{
    int fd = open(path_of(name), O_RDONLY);
    struct stat status;

    assert_int_equal(fstat(fd, &status), 0);
    *size = (size_t)status.st_size;

    unsigned char *bytes = malloc(*size);

    assert_true(ut_read_at(fd, bytes, *size, 0));
    close(fd);
    return bytes;
}

static void end_and_compare(void)
{
    uint64_t checksum = ut_encoder_close(&both.encoder), events;
    size_t our_size, their_size, same = 0;

    OTF2_EvtWriter_GetNumberOfEvents(both.writer, &events);
    close_archive();

    unsigned char *ours = read_file("ours", &our_size), *theirs = read_file("t/0.evt", &their_size);

    remove_files();
    while (same < UT_MIN(our_size, their_size) && ours[same] == theirs[same])
        same++;
    assert_null(both.encoder.problem);
    assert_int_equal(same, their_size);
    assert_int_equal(our_size, their_size);
    assert_int_equal(both.encoder.position.events, events);
    assert_int_equal(checksum, XXH64(theirs, their_size, 0));
    free(ours);
    free(theirs);
}

static void draw_attributes(void)
{
    static const OTF2_Type types[] = { OTF2_TYPE_UINT32, OTF2_TYPE_UINT64,
                                       OTF2_TYPE_SOURCE_CODE_LOCATION };
    uint32_t first_id = (uint32_t)draw_number();

    both.attributes.count = draw() % 2 ? 0 : 1 + draw() % UT_COUNT_OF(both.attributes.items);
    for (uint32_t i = 0; i < both.attributes.count; i++) {
        struct ut_attribute one = { first_id - i, types[draw() % UT_COUNT_OF(types)],
                                    draw_number() };

        one.value = one.type == OTF2_TYPE_UINT64 ? one.value : (uint32_t)one.value;
        both.attributes.items[i] = one;
        OTF2_AttributeList_AddAttribute(both.list, one.id, one.type,
                                        (OTF2_AttributeValue){ .uint64 = one.value });
    }
}

#define WRITE_BOTH(record, ...)                                                                    \
    ut_encode_##record(&both.encoder, &both.attributes, __VA_ARGS__);                              \
    assert_int_equal(OTF2_EvtWriter_##record(both.writer, both.list, __VA_ARGS__), OTF2_SUCCESS)

#define DRAW_FIELD(type, name, mapping) type name = (type)draw_number();
#define DEFINE_WRITE(id, record, decoder, FIELDS)                                                  \
    static void write_##record(void)                                                               \
    {                                                                                              \
        FIELDS(DRAW_FIELD)                                                                         \
        WRITE_BOTH(record, both.time FIELDS(UT_FIELD_ARGUMENT));                                   \
    }
UT_ENCODED_RECORDS(DEFINE_WRITE)

static void write_flush(void)
{
    uint64_t stop = draw_number();

    WRITE_BOTH(BufferFlush, both.time, stop);
}

/* From 25 values on, the length takes nine bytes. */
static void write_metric(void)
{
    OTF2_Type types[30];
    OTF2_MetricValue values[UT_COUNT_OF(types)];
    uint8_t count = draw() % UT_COUNT_OF(types);
    uint32_t metric = (uint32_t)draw_number();

    for (uint8_t i = 0; i < count; i++) {
        types[i] = draw() % 2 ? OTF2_TYPE_INT64 : draw() % 2 ? OTF2_TYPE_UINT64 : OTF2_TYPE_DOUBLE;
        values[i].unsigned_int = draw_number();
    }
    WRITE_BOTH(Metric, both.time, metric, count, types, values);
}

static void write_program_begin(void)
{
    OTF2_StringRef words[1 + MOST_ARGUMENTS];
    uint32_t count = draw() % (draw() % 8 ? 60 : MOST_ARGUMENTS);

    for (uint32_t i = 0; i <= count; i++)
        words[i] = (uint32_t)draw_number();
    WRITE_BOTH(ProgramBegin, both.time, words[0], count, words + 1);
}

#define LIST_WRITE(id, record, decoder, FIELDS) write_##record,
static void (*const writes[])(void) = { UT_ENCODED_RECORDS(LIST_WRITE) write_flush, write_metric,
                                        write_program_begin };

static void write_any(void)
{
    both.time += draw() % 3 == 0 ? draw() % 1000 : 0;
    draw_attributes();
    writes[draw() % UT_COUNT_OF(writes)]();
}

static size_t room(void)
{
    return (size_t)(both.encoder.position.end - both.encoder.position.at);
}

static void write_leave(uint32_t region)
{
    both.attributes.count = 0;
    WRITE_BOTH(Leave, both.time, region);
}

/* The last record has a new time and takes the most that a leave can, which is 15 bytes. */
static void fill_chunk_but_for(size_t bytes)
{
    static const OTF2_Type types[UINT8_MAX];
    static OTF2_MetricValue values[UINT8_MAX];

    memset(values, 1, sizeof values);
    both.attributes.count = 0;
    while (room() > bytes + 2 * sizeof values) {
        WRITE_BOTH(Metric, both.time, 0, UINT8_MAX, types, values);
    }
    while (room() > bytes + 15)
        write_leave((room() - bytes - 15) % 2);
    both.time++;
    write_leave(UINT32_MAX - 1);
    assert_int_equal(room(), bytes);
}

static void test_a_file_without_events(void **state)
{
    (void)state;
    begin(0, 0);
    end_and_compare();
}

static void test_records_at_time_zero(void **state)
{
    (void)state;
    begin(1, 0);
    while (both.encoder.file.submitted == 0 || room() > UT_EVENT_CHUNK - 100)
        write_leave(1);
    end_and_compare();
}

static void test_random_records_with_a_second_thread(void **state)
{
    (void)state;
    begin(2, 1);
    while (both.encoder.file.submitted < 8)
        write_any();
    assert_true(both.encoder.file.has_thread);
    end_and_compare();
    assert_int_equal(both.cores.idle, 1);
}

static void test_random_records_when_no_thread_can_start(void **state)
{
    (void)state;
    begin(3, 1);
    CPU_ZERO(&both.cores.allowed);
    while (both.encoder.file.submitted < 6)
        write_any();
    assert_false(both.encoder.file.has_thread);
    end_and_compare();
}

static void write_seeded(void (*write)(void), uint64_t seed)
{
    both.draws = seed << 40;
    draw_attributes();
    write();
}

/* Asks our encoder, by moving it on as if the chunk were nearly full. */
static size_t least_room_for(void (*write)(void), uint64_t seed)
{
    size_t left = UT_TIME_RECORD_BYTES;

    begin(0, 0);
    ut_encoder_fail(&both.encoder, "nothing is to be written");
    do {
        both.encoder.position.at = both.encoder.position.end - ++left;
        write_seeded(write, seed);
    } while (room() > left);
    ut_encoder_close(&both.encoder);
    close_archive();
    remove_files();
    return left;
}

/* Whether a record still fits depends on the most that its type could take, to the byte. */
static void test_each_record_at_the_end_of_a_chunk(void **state)
{
    (void)state;
    for (size_t i = 0; i < UT_COUNT_OF(writes); i++) {
        size_t least = least_room_for(writes[i], i);

        begin(0, 0);
        both.time = 1;
        for (size_t left = least - 1; left <= least; left++) {
            fill_chunk_but_for(left);
            write_seeded(writes[i], i);
            assert_int_equal(both.encoder.file.submitted, 1);
        }
        end_and_compare();
    }
}

static void test_a_file_that_ends_with_its_chunk(void **state)
{
    (void)state;
    for (size_t left = 2; left <= 3; left++) {
        begin(0, 0);
        both.time = 1;
        fill_chunk_but_for(left);
        end_and_compare();
    }
}

/* OTF2's own writer crashes here, so its reader is the judge. */
static void test_a_file_with_room_for_only_one_end_mark(void **state)
{
    char ours[PATH_MAX];
    uint64_t events = 0;

    (void)state;
    begin(0, 0);
    both.time = 1;
    fill_chunk_but_for(1);
    ut_encoder_close(&both.encoder);
    OTF2_EvtWriter_Leave(both.writer, NULL, both.time, 0);
    close_archive();
    snprintf(ours, sizeof ours, "%s", path_of("ours"));
    assert_int_equal(rename(ours, path_of("t/0.evt")), 0);

    OTF2_Reader *reader = OTF2_Reader_Open(path_of("t.otf2"));

    OTF2_Reader_SetSerialCollectiveCallbacks(reader);
    OTF2_Reader_SelectLocation(reader, 0);
    OTF2_Reader_OpenEvtFiles(reader);
    assert_int_equal(
        OTF2_Reader_ReadAllLocalEvents(reader, OTF2_Reader_GetEvtReader(reader, 0), &events),
        OTF2_SUCCESS);
    OTF2_Reader_Close(reader);
    remove_files();
    assert_int_equal(events, both.encoder.position.events);
}

static void take_no_core(struct ut_sample_writer *writer, uint64_t start, uint64_t end,
                         uint64_t mark)
{
    ut_sample_writer_take(
        writer, &(struct ut_event){ UT_EVENT_NO_CORE, .payload = { end, (end - start) | mark } });
}

static void write_event_after_early(struct ut_sample_writer *writer, uint64_t ns)
{
    ut_sample_writer_advance(writer, ns, 0);
    assert_true(*writer->now <= ns);
    *writer->now = both.time = ns;
    write_leave(1);
}

static void test_stalls_become_buffer_flushes(void **state)
{
    static const OTF2_Type types[] = { OTF2_TYPE_UINT64, OTF2_TYPE_UINT64 };
    static const uint32_t counts[UT_KINDS];
    struct ut_spool_header header = { .ranks = 1 };
    struct ut_spool_reader spool = { .header = &header };
    struct ut_unified unified = { &spool, .counts = counts,
                                  .timeline = { .end_ticks = 10000,
                                                .ns_per_tick = UINT64_C(1) << UT_TIMELINE_SHIFT } };
    uint64_t now = 0;
    struct ut_sample_writer writer = { &unified, .encoder = &both.encoder, .now = &now };

    (void)state;
    begin(0, 0);
    take_no_core(&writer, 100, 150, UT_STALL_MARK); /* begins with the next event */
    write_event_after_early(&writer, 100);
    OTF2_EvtWriter_BufferFlush(both.writer, NULL, 100, 150);
    write_event_after_early(&writer, 200);

    take_no_core(&writer, 190, 250, UT_STALL_MARK); /* begins too early */
    OTF2_EvtWriter_BufferFlush(both.writer, NULL, 200, 250);
    write_event_after_early(&writer, 300);

    take_no_core(&writer, 310, 450, UT_STALL_MARK); /* ends too late */
    OTF2_EvtWriter_BufferFlush(both.writer, NULL, 310, 400);
    write_event_after_early(&writer, 400);

    take_no_core(&writer, 410, 417, 0); /* the only time without a core */
    OTF2_EvtWriter_Metric(both.writer, NULL, 417, ut_off_core_class_id(&unified), 2, types,
                          (OTF2_MetricValue[]){ { .unsigned_int = 7 }, { .unsigned_int = 0 } });
    write_event_after_early(&writer, 500);
    ut_sample_writer_free(&writer);
    end_and_compare();
}

/* A write past the limit would kill this process with SIGXFSZ. */
static void test_a_limit_on_the_size_of_files(void **state)
{
    struct rlimit old;

    (void)state;
    getrlimit(RLIMIT_FSIZE, &old);
    for (uint32_t spare_cores = 0; spare_cores < 2; spare_cores++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 6 * 1024 * 1024 + 1, old.rlim_max });
        begin(0, spare_cores);
        for (uint64_t time = 1; time < 1000000; time++)
            ut_encode_Leave(&both.encoder, NULL, time, 1);
        ut_encoder_close(&both.encoder);
        setrlimit(RLIMIT_FSIZE, &old);
        close_archive();
        remove_files();
        assert_string_equal(both.encoder.problem, ut_error_text(EFBIG));
    }
}

/* Closing is the first that NFS tells of a quota. Here it fails for another reason. */
static void test_an_error_at_closing(void **state)
{
    struct ut_spare_cores none = { 0 };
    struct ut_chunk_file file;

    (void)state;
    assert_non_null(ut_chunk_file_open(&file, "/dev/null", &none));
    close(file.fd);
    ut_chunk_file_close(&file, 0);
    assert_int_equal(file.error, EBADF);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_file_without_events),
        cmocka_unit_test(test_records_at_time_zero),
        cmocka_unit_test(test_random_records_with_a_second_thread),
        cmocka_unit_test(test_random_records_when_no_thread_can_start),
        cmocka_unit_test(test_each_record_at_the_end_of_a_chunk),
        cmocka_unit_test(test_a_file_that_ends_with_its_chunk),
        cmocka_unit_test(test_a_file_with_room_for_only_one_end_mark),
        cmocka_unit_test(test_stalls_become_buffer_flushes),
        cmocka_unit_test(test_a_limit_on_the_size_of_files),
        cmocka_unit_test(test_an_error_at_closing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
