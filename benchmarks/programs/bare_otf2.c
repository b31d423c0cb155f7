/* Usage: bare_otf2 PAIRS. Reads the clock and writes enters and leaves with OTF2's writer, as it
 * comes: with its default chunks and memory, and without any definition. */
#include <otf2/otf2.h>
#include <stdlib.h>
#include <x86intrin.h>

static OTF2_FlushType before_flush(void *context, OTF2_FileType type, OTF2_LocationRef location,
                                   void *caller, bool final)
{
    (void)context, (void)type, (void)location, (void)caller, (void) final;
    return OTF2_FLUSH;
}

int main(int argc, char **argv)
{
    static const OTF2_FlushCallbacks flushing = { .otf2_pre_flush = before_flush };

    if (argc != 2)
        return 2;

    OTF2_Archive *archive = OTF2_Archive_Open(
        "run", "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_EVENTS_DEFAULT,
        OTF2_CHUNK_SIZE_DEFINITIONS_DEFAULT, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);

    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);

    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);

    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        OTF2_EvtWriter_Enter(writer, NULL, __rdtsc(), 1);
        OTF2_EvtWriter_Leave(writer, NULL, __rdtsc(), 1);
    }
    OTF2_Archive_CloseEvtWriter(archive, writer);
    OTF2_Archive_CloseEvtFiles(archive);
    return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
