/* The global definitions of files, and of the interfaces to them. */
#include "results/archive/definition_writer.h"

/* An interface's number is its id, so those that come before a used one are defined too. */
void ut_write_io_paradigms(struct ut_definition_writer *writer)
{
    static const char *const names[][2] = {
        [UT_BY_MPI] = { "MPI-IO", "MPI-IO" },
        [UT_BY_POSIX] = { "POSIX", "POSIX I/O" },
        [UT_BY_STDIO] = { "ISOC", "ISO C I/O" },
    };
    size_t count = writer->unified->counts[UT_KIND_FILE] == 0 ? 0
                   : uses_paradigm(writer, UT_PARADIGM_IO)    ? UT_COUNT_OF(names)
                                                              : 1;

    EACH(id, UT_KIND_FILE_HANDLE)
        count =
            ut_catalog_key(writer->catalog, id)->file_handle.interface ? UT_COUNT_OF(names) : count;
    for (size_t i = 0; i < count; i++) {
        OTF2_StringRef identification = string(writer, names[i][0]);

        WRITE(IoParadigm, i, identification, string(writer, names[i][1]),
              i == UT_BY_MPI ? OTF2_IO_PARADIGM_CLASS_PARALLEL : OTF2_IO_PARADIGM_CLASS_SERIAL,
              i == UT_BY_POSIX ? OTF2_IO_PARADIGM_FLAG_OS : OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL,
              NULL, NULL);
    }
}

void ut_write_files(struct ut_definition_writer *writer)
{
    EACH(id, UT_KIND_FILE)
        WRITE(IoRegularFile, ordinal(writer, id),
              string(writer, ut_catalog_bytes(writer->catalog, id)), UT_MACHINE_NODE);
    EACH(id, UT_KIND_FILE_HANDLE) {
        struct ut_definition_key key = ut_catalog_entry(writer->catalog, id)->key;
        uint32_t inherited = key.file_handle.interface >> UT_INHERITED_SHIFT;

        WRITE(IoHandle, ordinal(writer, id), 0, ordinal(writer, key.file_handle.file),
              UT_MIN(key.file_handle.interface % (1 << UT_INHERITED_SHIFT), UT_BY_STDIO),
              inherited ? OTF2_IO_HANDLE_FLAG_PRE_CREATED : OTF2_IO_HANDLE_FLAG_NONE,
              ordinal(writer, key.file_handle.comm), OTF2_UNDEFINED_IO_HANDLE);
        if (inherited)
            WRITE(IoPreCreatedHandleState, ordinal(writer, id), ut_access_mode_id(inherited),
                  inherited & UT_OPEN_APPEND ? OTF2_IO_STATUS_FLAG_APPEND
                                             : OTF2_IO_STATUS_FLAG_NONE);
    }
}
