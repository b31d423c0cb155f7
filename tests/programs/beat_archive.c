/* Writes the archive `beat`, in which one region takes the first quarter of every 1,024 ns. */
#include <otf2/otf2.h>

enum { BEATS = 1000000, PERIOD = 1024, CHUNK = 1 << 20 };

static OTF2_FlushType always(void *context, OTF2_FileType type, OTF2_LocationRef location,
                             void *caller, bool is_last)
{
    (void)context, (void)type, (void)location, (void)caller, (void)is_last;
    return OTF2_FLUSH;
}

static void define(OTF2_GlobalDefWriter *writer)
{
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, (uint64_t)BEATS * PERIOD,
                                              OTF2_UNDEFINED_TIMESTAMP);
    OTF2_GlobalDefWriter_WriteString(writer, 0, "beat");
    OTF2_GlobalDefWriter_WriteRegion(writer, 0, 0, 0, 0, OTF2_REGION_ROLE_FUNCTION,
                                     OTF2_PARADIGM_USER, 0, 0, 0, 0);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, 0, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteLocationGroup(writer, 0, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                            OTF2_UNDEFINED_LOCATION_GROUP);
    OTF2_GlobalDefWriter_WriteLocation(writer, 0, 0, OTF2_LOCATION_TYPE_CPU_THREAD,
                                       UINT64_C(2) * BEATS, 0);
}

int main(void)
{
    static const OTF2_FlushCallbacks flushing = { always, NULL };
    OTF2_Archive *archive = OTF2_Archive_Open("beat", "traces", OTF2_FILEMODE_WRITE, CHUNK, CHUNK,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);

    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);

    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);

    for (uint64_t beat = 0; beat < BEATS; beat++) {
        OTF2_EvtWriter_Enter(writer, NULL, beat * PERIOD, 0);
        OTF2_EvtWriter_Leave(writer, NULL, beat * PERIOD + PERIOD / 4, 0);
    }
    OTF2_Archive_CloseEvtWriter(archive, writer);
    OTF2_Archive_CloseEvtFiles(archive);
    define(OTF2_Archive_GetGlobalDefWriter(archive));
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
