/* Random topologies, and the collectives between their neighbours. */
#include "collective.h"

enum { MOST_EDGES = 6 };

/* This rank's edges. Both ends of an edge give it the same name. */
typedef struct {
    MPI_Comm comm;
    int in_count, out_count, sources[MOST_RANKS], targets[MOST_RANKS];
    long in_names[MOST_RANKS], out_names[MOST_RANKS];
} Edges;

static Edges make_grid(Team *team, Dice *dice) {
    Edges edges = {0};
    int dimensions = 1 + below(dice, 3), lengths[3] = {0}, periods[3], me;
    MPI_Dims_create(team->size, dimensions, lengths);
    for (int axis = 0; axis < dimensions; axis++) periods[axis] = one_in(dice, 2);
    MPI_Cart_create(team->comm, dimensions, lengths, periods, one_in(dice, 2), &edges.comm);
    MPI_Comm_rank(edges.comm, &me);
    edges.in_count = edges.out_count = 2 * dimensions;
    for (int side = 0; side < 2 * dimensions; side++) {
        MPI_Cart_shift(edges.comm, side / 2, side % 2 ? -1 : 1, &edges.sources[side], &(int){0});
        edges.targets[side] = edges.sources[side];
        edges.out_names[side] = me * MOST_EDGES + side;
        edges.in_names[side] = edges.sources[side] * MOST_EDGES + (side ^ 1);
    }
    return edges;
}

/* Edges may be repeated, and may be loops. */
static Edges make_graph(Team *team, Dice *dice) {
    Edges edges = {0};
    for (int from = 0; from < team->size; from++) {
        for (int edge = below(dice, MOST_EDGES); edge > 0; edge--) {
            int to = below(dice, team->size), name = from * MOST_EDGES + edge;
            if (from == team->me) edges.targets[edges.out_count] = to, edges.out_names[edges.out_count++] = name;
            if (to == team->me) edges.sources[edges.in_count] = from, edges.in_names[edges.in_count++] = name;
        }
    }
    MPI_Dist_graph_create_adjacent(team->comm, edges.in_count, edges.sources, MPI_UNWEIGHTED, edges.out_count,
                                   edges.targets, MPI_UNWEIGHTED, MPI_INFO_NULL, false, &edges.comm);
    return edges;
}

static Data *new_side(const Unit *unit, int count, const long *names, Spacing spacing, long longest, uint64_t key) {
    long units[MOST_RANKS];
    for (int block = 0; block < count; block++)
        units[block] = (key ? pick_bytes(&(Dice){mix(key, names[block])}, longest) : longest) / unit->bytes;
    return new_blocks(unit, count, units, spacing);
}

void neighbors(Team *team, Dice *dice) {
    bool is_grid = one_in(dice, 2), is_gather = one_in(dice, 2);
    Edges edges = (is_grid ? make_grid : make_graph)(team, dice);
    Spacing spacing = below(dice, is_gather ? 2 : 3);
    Form form = below(dice, 3);
    const Unit *unit = pick_unit(dice);
    long longest = pick_bytes(dice, 400000), rounds = 1 + below(dice, 3);
    uint64_t key = roll(dice), length_key = spacing == REGULAR ? 0 : key;
    note("grid %d, gather %d, spacing %d, form %d", is_grid, is_gather, spacing, form);
    if (is_gather) {
        MPI_Comm_rank(edges.comm, &edges.targets[0]);
        edges.out_count = 1, edges.out_names[0] = edges.targets[0];
        for (int block = 0; block < edges.in_count; block++) edges.in_names[block] = edges.sources[block];
    }
    Data *out = new_side(unit, edges.out_count, edges.out_names, is_gather ? REGULAR : spacing, longest, length_key);
    Data *in = new_side(unit, edges.in_count, edges.in_names, spacing, longest, length_key);
    MPI_Aint out_offsets[MOST_RANKS], in_offsets[MOST_RANKS];
    for (int block = 0; block < MOST_RANKS; block++)
        out_offsets[block] = out->displacements[block], in_offsets[block] = in->displacements[block];
    MPI_Request request = MPI_REQUEST_NULL;
    for (long round = 0; round < rounds; round++) {
        for (int block = 0; block < edges.out_count; block++)
            fill_block(out, block, mix(key + round, edges.out_names[block]));
        for (int block = 0; block < edges.in_count; block++)
            if (edges.sources[block] != MPI_PROC_NULL) expect_block(in, block, mix(key + round, edges.in_names[block]));
#define CALL(name, ...) IN_FORM(form, &request, Neighbor_##name, neighbor_##name, __VA_ARGS__, edges.comm)
        if (form != PERSISTENT || round == 0) {
            if (is_gather && spacing == REGULAR) CALL(allgather, BUFFER(out), BUFFER(in));
            else if (is_gather) CALL(allgatherv, BUFFER(out), COUNTS(in), in->types[0]);
            else if (spacing == REGULAR) CALL(alltoall, BUFFER(out), BUFFER(in));
            else if (spacing == OWN_COUNTS) CALL(alltoallv, COUNTS(out), out->types[0], COUNTS(in), in->types[0]);
            else
                CALL(alltoallw, out->base, out->counts, out_offsets, out->types, in->base, in->counts, in_offsets,
                     in->types);
        }
        if (form == PERSISTENT) MPI_Start(&request);
        complete(1, &request, NULL);
        check_data(in);
    }
    if (form == PERSISTENT) MPI_Request_free(&request);
    check_and_free(out), check_and_free(in);
    MPI_Comm_free(&edges.comm);
}
