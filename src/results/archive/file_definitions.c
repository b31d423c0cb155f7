/* The global definitions of files, and of the interfaces to them. */
#include "results/archive/definition_writer.h"

/* An interface's number is its id, so those that come before a used one are defined too. */
void ut_write_io_paradigms(struct pen *pen)
{
    static const char *const names[][2] = {
        [UT_BY_MPI] = { "MPI-IO", "MPI-IO" },
        [UT_BY_POSIX] = { "POSIX", "POSIX I/O" },
        [UT_BY_STDIO] = { "ISOC", "ISO C I/O" },
    };
    size_t count = pen->unified->counts[UT_KIND_FILE] == 0 ? 0
                   : uses_paradigm(pen, UT_PARADIGM_IO)    ? UT_COUNT_OF(names)
                                                           : 1;

    EACH(id, UT_KIND_FILE_HANDLE)
        count =
            ut_catalog_key(pen->catalog, id)->file_handle.interface ? UT_COUNT_OF(names) : count;
    for (size_t i = 0; i < count; i++) {
        OTF2_StringRef identification = string(pen, names[i][0]);

        WRITE(IoParadigm, i, identification, string(pen, names[i][1]),
              i == UT_BY_MPI ? OTF2_IO_PARADIGM_CLASS_PARALLEL : OTF2_IO_PARADIGM_CLASS_SERIAL,
              i == UT_BY_POSIX ? OTF2_IO_PARADIGM_FLAG_OS : OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL,
              NULL, NULL);
    }
}

void ut_write_files(struct pen *pen)
{
    EACH(id, UT_KIND_FILE)
        WRITE(IoRegularFile, ordinal(pen, id), string(pen, ut_catalog_bytes(pen->catalog, id)),
              UT_MACHINE_NODE);
    EACH(id, UT_KIND_FILE_HANDLE) {
        struct ut_definition_key key = ut_catalog_entry(pen->catalog, id)->key;
        uint32_t inherited = key.file_handle.interface >> UT_INHERITED_SHIFT;

        WRITE(IoHandle, ordinal(pen, id), 0, ordinal(pen, key.file_handle.file),
              UT_MIN(key.file_handle.interface % (1 << UT_INHERITED_SHIFT), UT_BY_STDIO),
              inherited ? OTF2_IO_HANDLE_FLAG_PRE_CREATED : OTF2_IO_HANDLE_FLAG_NONE,
              ordinal(pen, key.file_handle.comm), OTF2_UNDEFINED_IO_HANDLE);
        if (inherited)
            WRITE(IoPreCreatedHandleState, ordinal(pen, id), ut_access_mode_id(inherited),
                  inherited & UT_OPEN_APPEND ? OTF2_IO_STATUS_FLAG_APPEND
                                             : OTF2_IO_STATUS_FLAG_NONE);
    }
}
