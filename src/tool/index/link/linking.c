#include "tool/index/link/linking.h"

#include "tool/cores/cores.h"
#include "tool/index/linker.h"
#include "tool/index/progress.h"

struct ut_linking {
    struct ut_graph graph;
    pthread_t thread;
    bool has_thread, is_new;
};

static void *link_graph(void *item)
{
    const struct ut_index *index = item;

    ut_link_steps(index, &index->linking->graph, NULL);
    return NULL;
}

struct ut_graph *ut_linking_begin(struct ut_index *index)
{
    if (index->linking)
        return &index->linking->graph;

    struct ut_linking *linking = index->linking = UT_NEW(struct ut_linking, 0);

    ut_graph_open(&linking->graph, index);
    linking->is_new = !linking->graph.is_complete;
    linking->has_thread = linking->is_new && ut_core_count() > 1 &&
                          pthread_create(&linking->thread, NULL, link_graph, index) == 0;
    if (linking->is_new && !linking->has_thread)
        link_graph(index);
    return &linking->graph;
}

int ut_linking_end(struct ut_index *index)
{
    struct ut_linking *linking = index->linking;

    if (linking->has_thread)
        pthread_join(linking->thread, NULL);
    if (linking->is_new && !linking->graph.file.error)
        ut_graph_store(&linking->graph, index);
    linking->has_thread = linking->is_new = false;
    ut_progress_end();
    return linking->graph.file.error;
}

void ut_linking_free(struct ut_index *index)
{
    if (!index->linking)
        return;
    ut_linking_end(index);
    ut_graph_close(&index->linking->graph);
    free(index->linking);
    index->linking = NULL;
}
