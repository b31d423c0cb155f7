#include "results/archive/collectives.h"

#include "results/archive/output.h"

static OTF2_CallbackCode get_size(void *data, UT_UNUSED OTF2_CollectiveContext *context,
                                  uint32_t *size)
{
    const struct ut_transport *transport = ((struct ut_output *)data)->transport;

    *size = transport->size;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode get_rank(void *data, UT_UNUSED OTF2_CollectiveContext *context,
                                  uint32_t *rank)
{
    const struct ut_transport *transport = ((struct ut_output *)data)->transport;

    *rank = (transport->rank + transport->size - transport->root) % transport->size;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode barrier(void *data, UT_UNUSED OTF2_CollectiveContext *context)
{
    ut_tree_barrier(((struct ut_output *)data)->transport);
    ut_output_listen(data);
    return OTF2_CALLBACK_SUCCESS;
}

static size_t size_of(OTF2_Type type)
{
    if (type == OTF2_TYPE_UINT8 || type == OTF2_TYPE_INT8)
        return 1;
    if (type == OTF2_TYPE_UINT16 || type == OTF2_TYPE_INT16)
        return 2;
    return type == OTF2_TYPE_UINT32 || type == OTF2_TYPE_INT32 || type == OTF2_TYPE_FLOAT ? 4 : 8;
}

static OTF2_CallbackCode broadcast(void *data, UT_UNUSED OTF2_CollectiveContext *context,
                                   void *elements, uint32_t count, OTF2_Type type, uint32_t root)
{
    struct ut_transport transport = *((struct ut_output *)data)->transport;

    transport.root = (transport.root + root) % transport.size;
    ut_tree_share(&transport, elements, count * size_of(type));
    ut_output_listen(data);
    return OTF2_CALLBACK_SUCCESS;
}

/* OTF2 wants the gathers and scatters to be there, but only its SION substrate calls them. */
static OTF2_CallbackCode refuse(void *data, OTF2_CollectiveContext *context, const void *in,
                                void *out, uint32_t count, OTF2_Type type, uint32_t root)
{
    (void)data, (void)context, (void)in, (void)out, (void)count, (void)type, (void)root;
    return OTF2_CALLBACK_ERROR;
}

static OTF2_CallbackCode refuse_gatherv(void *data, OTF2_CollectiveContext *context, const void *in,
                                        uint32_t in_count, void *out,
                                        UT_UNUSED const uint32_t *out_counts, OTF2_Type type,
                                        uint32_t root)
{
    return refuse(data, context, in, out, in_count, type, root);
}

static OTF2_CallbackCode refuse_scatterv(void *data, OTF2_CollectiveContext *context,
                                         const void *in, UT_UNUSED const uint32_t *in_counts,
                                         void *out, uint32_t out_count, OTF2_Type type,
                                         uint32_t root)
{
    return refuse(data, context, in, out, out_count, type, root);
}

const OTF2_CollectiveCallbacks ut_otf2_collectives = {
    .otf2_get_size = get_size,
    .otf2_get_rank = get_rank,
    .otf2_barrier = barrier,
    .otf2_bcast = broadcast,
    .otf2_gather = refuse,
    .otf2_gatherv = refuse_gatherv,
    .otf2_scatter = refuse,
    .otf2_scatterv = refuse_scatterv,
};
