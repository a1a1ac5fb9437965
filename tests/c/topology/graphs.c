// ranks: 3 6
#include "communicator/members.h"

static void whole_graph(void) {
    int index[] = {2, 2, 3}, edges[] = {2, 2, 0}, seen_index[3], seen_edges[3], nodes, count;
    MPI_Comm graph;
    MPI_Graph_map(WORLD, 3, index, edges, &count);
    CHECK_EQUAL(count, rank < 3 ? rank : MPI_UNDEFINED);
    MPI_Graph_create(WORLD, 3, index, edges, 0, &graph);
    if (rank >= 3) return CHECK(graph == MPI_COMM_NULL);
    MPI_Topo_test(graph, &count), CHECK(count == MPI_GRAPH);
    MPI_Graphdims_get(graph, &nodes, &count), CHECK(nodes == 3 && count == 3);
    MPI_Graph_get(graph, 3, 3, seen_index, seen_edges);
    CHECK(!memcmp(index, seen_index, sizeof index) && !memcmp(edges, seen_edges, sizeof edges));
    MPI_Graph_neighbors_count(graph, 1, &count);
    CHECK_EQUAL(count, 0);
    MPI_Graph_neighbors(graph, 2, 1, seen_edges);
    CHECK_EQUAL(seen_edges[0], 0);
    check_comm(graph, stepping(0, 1, 0, 3));
}

/* Every rank has an edge to every rank, itself included. The last rank but `source` declares those from `source`. */
static void complete_graph(void) {
    int source = size - 1 - rank, ranks[MOST], weights[MOST], in[MOST], in_weights[MOST], degrees[2], weighted;
    MPI_Comm graph;
    for (int i = 0; i < size; i++) ranks[i] = i, weights[i] = 100 * source + i;
    MPI_Dist_graph_create(WORLD, 1, &source, &size, ranks, weights, MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors_count(graph, &degrees[0], &degrees[1], &weighted);
    CHECK(degrees[0] == size && degrees[1] == size && weighted);
    MPI_Dist_graph_neighbors(graph, size, in, in_weights, size, ranks, weights);
    for (int i = 0; i < size; i++) {
        CHECK(ranks[i] == i && weights[i] == 100 * rank + i);
        CHECK(in[i] == size - 1 - i && in_weights[i] == 100 * in[i] + rank);
    }
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, graph);
    CHECK(!memcmp(ranks, in, size * sizeof(int)));
    check_comm(graph, stepping(0, 1, 0, size));
}

static void adjacent_chain(void) {
    int before = rank - 1, after = rank + 1, degrees[2], weighted, in = -7, out = -7, untouched = -7;
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(WORLD, before >= 0, &before, MPI_UNWEIGHTED, after < size, &after, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors_count(graph, &degrees[0], &degrees[1], &weighted);
    CHECK(degrees[0] == (before >= 0) && degrees[1] == (after < size) && !weighted);
    MPI_Dist_graph_neighbors(graph, 1, &in, &untouched, 1, &out, MPI_UNWEIGHTED);
    CHECK(in == (degrees[0] ? before : -7) && out == (degrees[1] ? after : -7) && untouched == -7);
    MPI_Comm_free(&graph);

    MPI_Dist_graph_create(WORLD, 0, NULL, NULL, NULL, MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors_count(graph, &degrees[0], &degrees[1], &weighted);
    CHECK(!degrees[0] && !degrees[1] && weighted);
    MPI_Comm_free(&graph);
}

/* One rank's edge to nowhere fails there, and leaves nobody waiting. */
static void mistakes(void) {
    MPI_Comm graph;
    int one = 1, negative = -1;
    return_errors();
    CHECK_CLASS(MPI_Dist_graph_create(WORLD, rank == 1, &one, &one, &size, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph),
                rank == 1 ? MPI_ERR_RANK : MPI_SUCCESS);
    CHECK_CLASS(MPI_Dist_graph_create(WORLD, 1, &one, &one, &one, &negative, MPI_INFO_NULL, 0, &graph), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Graph_create(WORLD, 1, &one, &one, 0, &graph), MPI_ERR_TOPOLOGY);
}

int main(void) {
    start();
    mistakes(), whole_graph(), complete_graph(), adjacent_chain();
    return finish();
}
