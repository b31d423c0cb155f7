/* Usage: bare_reader ANCHOR. Reads an archive with OTF2's reader, one location after the other: its
 * local definitions and then all its events, with callbacks that do nothing. Prints the number of
 * events. */
#include <inttypes.h>
#include <otf2/otf2.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

#define ENVELOPE uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes

/* The kinds of events that the traces of the benchmarks have in large numbers. OTF2 reads the
 * others too, and finds no callback for them. */
#define EVENTS(X)                                                                                  \
    X(Enter, , OTF2_RegionRef region)                                                              \
    X(Leave, , OTF2_RegionRef region)                                                              \
    X(MpiSend, , ENVELOPE)                                                                         \
    X(MpiRecv, , ENVELOPE)                                                                         \
    X(MpiIsend, , ENVELOPE, uint64_t request)                                                      \
    X(MpiIrecv, , ENVELOPE, uint64_t request)                                                      \
    X(MpiIsendComplete, , uint64_t request)                                                        \
    X(MpiIrecvRequest, , uint64_t request)                                                         \
    X(MpiCollectiveBegin, )                                                                        \
    X(MpiCollectiveEnd, , OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root,           \
      uint64_t sent, uint64_t received)                                                            \
    X(Metric, , OTF2_MetricRef metric, uint8_t count, const OTF2_Type *types,                      \
      const OTF2_MetricValue *values)

#define DEFINE(name, ...)                                                                          \
    static OTF2_CallbackCode on_##name(OTF2_LocationRef location, OTF2_TimeStamp time,             \
                                       uint64_t position, void *context,                           \
                                       OTF2_AttributeList *attributes __VA_ARGS__)                 \
    {                                                                                              \
        return OTF2_CALLBACK_SUCCESS;                                                              \
    }
#define SET(name, ...) OTF2_EvtReaderCallbacks_Set##name##Callback(callbacks, on_##name);

EVENTS(DEFINE)

static OTF2_LocationRef *locations;
static uint64_t location_count;

static OTF2_CallbackCode on_location(void *reader, OTF2_LocationRef location, OTF2_StringRef name,
                                     OTF2_LocationType type, uint64_t events,
                                     OTF2_LocationGroupRef group)
{
    locations[location_count++] = location;
    OTF2_Reader_SelectLocation(reader, location);
    return OTF2_CALLBACK_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */

static void check(OTF2_ErrorCode code)
{
    if (code != OTF2_SUCCESS)
        exit(1);
}

static void select_locations(OTF2_Reader *reader)
{
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = OTF2_GlobalDefReaderCallbacks_New();
    uint64_t count;

    check(OTF2_Reader_GetNumberOfLocations(reader, &count));
    locations = calloc(count, sizeof *locations);
    if (!locations)
        exit(1);
    OTF2_GlobalDefReaderCallbacks_SetLocationCallback(callbacks, on_location);
    check(OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks, reader));
    check(OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count));
    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
}

static uint64_t read_location(OTF2_Reader *reader, OTF2_LocationRef location,
                              const OTF2_EvtReaderCallbacks *callbacks)
{
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
    OTF2_DefReader *definitions = OTF2_Reader_GetDefReader(reader, location);
    uint64_t count;

    check(OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count));
    check(OTF2_Reader_CloseDefReader(reader, definitions));
    check(OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, NULL));
    check(OTF2_Reader_ReadAllLocalEvents(reader, events, &count));
    check(OTF2_Reader_CloseEvtReader(reader, events));
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;

    OTF2_Reader *reader = OTF2_Reader_Open(argv[1]);
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    uint64_t events = 0;

    check(OTF2_Reader_SetSerialCollectiveCallbacks(reader));
    select_locations(reader);
    EVENTS(SET)
    check(OTF2_Reader_OpenDefFiles(reader));
    check(OTF2_Reader_OpenEvtFiles(reader));
    for (uint64_t i = 0; i < location_count; i++)
        events += read_location(reader, locations[i], callbacks);
    printf("%" PRIu64 "\n", events);
    return OTF2_Reader_Close(reader) != OTF2_SUCCESS;
}
