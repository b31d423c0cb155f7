#include "tool/trace/records.h"

#include <otf2/otf2.h>

static struct ut_record *add(void *records, enum ut_record_kind kind, struct ut_record record)
{
    struct ut_record *stored = UT_APPEND(&((struct ut_records *)records)->of_kind[kind]);

    *stored = record;
    return stored;
}

#define KEEP(kind, ...) add(records, UT_RECORD_##kind, (struct ut_record){ self, __VA_ARGS__ })
#define GO_ON(...) ((void)(__VA_ARGS__), OTF2_CALLBACK_SUCCESS)

static OTF2_CallbackCode on_clock(void *records, uint64_t resolution, uint64_t offset,
                                  uint64_t length, uint64_t real_ns)
{
    struct ut_trace *trace = ((struct ut_records *)records)->trace;

    trace->ticks_per_second = resolution;
    trace->ns_per_tick = 1e9 / (double)UT_MAX(resolution, 1);
    trace->first_ticks = offset;
    trace->length_ticks = length;
    trace->start_real_ns = real_ns == OTF2_UNDEFINED_TIMESTAMP ? 0 : real_ns;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_string(void *records, OTF2_StringRef self, const char *text)
{
    struct ut_trace *trace = ((struct ut_records *)records)->trace;

    return GO_ON(
        ut_trace_name(trace, UT_SPACE_STRING, self, (uintptr_t)ut_trace_keep_text(trace, text)));
}

static OTF2_CallbackCode on_region(void *records, OTF2_RegionRef self, OTF2_StringRef name,
                                   UT_UNUSED OTF2_StringRef symbol, UT_UNUSED OTF2_StringRef about,
                                   OTF2_RegionRole role, OTF2_Paradigm paradigm,
                                   UT_UNUSED OTF2_RegionFlag flags, OTF2_StringRef file,
                                   uint32_t line, UT_UNUSED uint32_t last_line)
{
    return GO_ON(KEEP(REGION, .region = { name, file, line, paradigm, role }));
}

static OTF2_CallbackCode on_context(void *records, OTF2_CallingContextRef self,
                                    OTF2_RegionRef region,
                                    UT_UNUSED OTF2_SourceCodeLocationRef source,
                                    UT_UNUSED OTF2_CallingContextRef parent)
{
    return GO_ON(KEEP(CONTEXT, .context = { region }));
}

static OTF2_CallbackCode on_source(void *records, OTF2_SourceCodeLocationRef self,
                                   OTF2_StringRef file, uint32_t line)
{
    return GO_ON(KEEP(SOURCE, .source = { file, line }));
}

static OTF2_CallbackCode on_attribute(void *records, OTF2_AttributeRef self, OTF2_StringRef name,
                                      UT_UNUSED OTF2_StringRef about, UT_UNUSED OTF2_Type type)
{
    return GO_ON(KEEP(ATTRIBUTE, .attribute = { name }));
}

static OTF2_CallbackCode on_parameter(void *records, OTF2_ParameterRef self, OTF2_StringRef name,
                                      UT_UNUSED OTF2_ParameterType type)
{
    return GO_ON(KEEP(PARAMETER, .parameter = { name }));
}

static OTF2_CallbackCode on_member(void *records, OTF2_MetricMemberRef self, OTF2_StringRef name,
                                   UT_UNUSED OTF2_StringRef about, UT_UNUSED OTF2_MetricType type,
                                   OTF2_MetricMode mode, OTF2_Type value_type, OTF2_Base base,
                                   int64_t exponent, OTF2_StringRef unit)
{
    return GO_ON(KEEP(MEMBER, .member = { name, unit, mode, base, value_type, (int32_t)exponent }));
}

static OTF2_CallbackCode on_class(void *records, OTF2_MetricRef self, uint8_t count,
                                  const OTF2_MetricMemberRef *members,
                                  OTF2_MetricOccurrence occurrence,
                                  UT_UNUSED OTF2_RecorderKind recorder)
{
    struct ut_record *record = KEEP(CLASS, .class = { occurrence });

    for (uint8_t i = 0; i < count; i++)
        *UT_APPEND(&record->members) = members[i];
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_instance(void *records, OTF2_MetricRef self, OTF2_MetricRef of_class,
                                     OTF2_LocationRef recorder, OTF2_MetricScope kind,
                                     uint64_t scope)
{
    return GO_ON(
        KEEP(INSTANCE, .instance = { of_class, kind == OTF2_SCOPE_LOCATION && scope == recorder }));
}

static OTF2_CallbackCode on_node(void *records, OTF2_SystemTreeNodeRef self, OTF2_StringRef name,
                                 UT_UNUSED OTF2_StringRef kind,
                                 UT_UNUSED OTF2_SystemTreeNodeRef parent)
{
    return GO_ON(KEEP(NODE, .node = { name }));
}

static OTF2_CallbackCode on_process(void *records, OTF2_LocationGroupRef self,
                                    UT_UNUSED OTF2_StringRef name, OTF2_LocationGroupType type,
                                    OTF2_SystemTreeNodeRef node, OTF2_LocationGroupRef creator)
{
    return GO_ON(
        KEEP(PROCESS, .process = { node, creator, type == OTF2_LOCATION_GROUP_TYPE_PROCESS }));
}

static OTF2_CallbackCode on_location(void *records, OTF2_LocationRef self, OTF2_StringRef name,
                                     OTF2_LocationType type, UT_UNUSED uint64_t events,
                                     OTF2_LocationGroupRef process)
{
    return GO_ON(KEEP(LOCATION, .location = { name, type, process }));
}

static OTF2_CallbackCode on_group(void *records, OTF2_GroupRef self, UT_UNUSED OTF2_StringRef name,
                                  OTF2_GroupType type, OTF2_Paradigm paradigm, OTF2_GroupFlag flags,
                                  uint32_t count, const uint64_t *members)
{
    if (paradigm == OTF2_PARADIGM_MPI) {
        struct ut_record *record = KEEP(GROUP, .group = { type, flags });

        UT_PUSH_ALL(&record->members, members, count);
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_comm(void *records, OTF2_CommRef self, UT_UNUSED OTF2_StringRef name,
                                 OTF2_GroupRef group, UT_UNUSED OTF2_CommRef parent,
                                 UT_UNUSED OTF2_CommFlag flags)
{
    return GO_ON(KEEP(COMM, .comm = { group, UT_NONE }));
}

static OTF2_CallbackCode on_inter_comm(void *records, OTF2_CommRef self,
                                       UT_UNUSED OTF2_StringRef name, OTF2_GroupRef group,
                                       OTF2_GroupRef other, UT_UNUSED OTF2_CommRef common,
                                       UT_UNUSED OTF2_CommFlag flags)
{
    return GO_ON(KEEP(COMM, .comm = { group, other }));
}

static OTF2_CallbackCode on_window(void *records, OTF2_RmaWinRef self,
                                   UT_UNUSED OTF2_StringRef name, OTF2_CommRef comm,
                                   UT_UNUSED OTF2_RmaWinFlag flags)
{
    return GO_ON(KEEP(WINDOW, .window = { comm }));
}

static OTF2_CallbackCode on_file(void *records, OTF2_IoFileRef self, OTF2_StringRef name,
                                 UT_UNUSED OTF2_SystemTreeNodeRef scope)
{
    return GO_ON(ut_trace_name(((struct ut_records *)records)->trace, UT_SPACE_FILE, self, name));
}

static OTF2_CallbackCode on_handle(void *records, OTF2_IoHandleRef self,
                                   UT_UNUSED OTF2_StringRef name, OTF2_IoFileRef file,
                                   UT_UNUSED OTF2_IoParadigmRef paradigm,
                                   UT_UNUSED OTF2_IoHandleFlag flags, UT_UNUSED OTF2_CommRef comm,
                                   UT_UNUSED OTF2_IoHandleRef parent)
{
    return GO_ON(ut_trace_name(((struct ut_records *)records)->trace, UT_SPACE_HANDLE, self, file));
}

#define ON(record, function)                                                                       \
    OTF2_GlobalDefReaderCallbacks_Set##record##Callback(callbacks, function)

bool ut_records_read(struct ut_records *records)
{
    OTF2_Reader *reader = records->trace->reader;
    OTF2_GlobalDefReader *definitions = OTF2_Reader_GetGlobalDefReader(reader);
    OTF2_GlobalDefReaderCallbacks *callbacks = ut_must(OTF2_GlobalDefReaderCallbacks_New());
    uint64_t stated = 0, count = 0;

    ON(ClockProperties, on_clock);
    ON(String, on_string);
    ON(Region, on_region);
    ON(CallingContext, on_context);
    ON(SourceCodeLocation, on_source);
    ON(Attribute, on_attribute);
    ON(Parameter, on_parameter);
    ON(MetricMember, on_member);
    ON(MetricClass, on_class);
    ON(MetricInstance, on_instance);
    ON(SystemTreeNode, on_node);
    ON(LocationGroup, on_process);
    ON(Location, on_location);
    ON(Group, on_group);
    ON(Comm, on_comm);
    ON(InterComm, on_inter_comm);
    ON(RmaWin, on_window);
    ON(IoRegularFile, on_file);
    ON(IoHandle, on_handle);
    OTF2_Reader_GetNumberOfGlobalDefinitions(reader, &stated);

    bool is_sound =
        definitions &&
        OTF2_GlobalDefReader_SetCallbacks(definitions, callbacks, records) == OTF2_SUCCESS &&
        OTF2_GlobalDefReader_ReadDefinitions(definitions, stated, &count) == OTF2_SUCCESS;

    OTF2_GlobalDefReaderCallbacks_Delete(callbacks);
    if (definitions)
        OTF2_Reader_CloseGlobalDefReader(reader, definitions);
    return is_sound;
}

void ut_records_free(struct ut_records *records)
{
    for (int kind = 0; kind < UT_RECORD_KINDS; kind++) {
        UT_FOR_EACH(record, records->of_kind[kind])
            UT_VECTOR_FREE(&record->members);
        UT_VECTOR_FREE(&records->of_kind[kind]);
    }
}
