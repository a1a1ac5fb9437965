/* The collectives that only move data. Each is a set of blocks, of which the model knows the ends and the bytes. */
#include "collective.h"

enum { BARRIER, BCAST, GATHER, SCATTER, ALLGATHER, ALLTOALL, KINDS };

/* What names the block from one member to another. */
static uint64_t block_key(const Collective *collective, int from, int to) {
    if (collective->kind == BCAST || collective->kind == ALLGATHER) to = 0;
    return mix(collective->key, from * MOST_RANKS + to);
}

static long block_units(const Collective *collective, int from, int to) {
    if (collective->spacing == REGULAR) return collective->longest / collective->unit->bytes;
    bool is_symmetric = collective->kind == ALLTOALL && collective->is_in_place;
    Dice dice = {is_symmetric ? block_key(collective, MIN(from, to), MAX(from, to)) : block_key(collective, from, to)};
    long bytes = one_in(&dice, 2) ? collective->longest : pick_bytes(&dice, collective->longest);
    return bytes / collective->unit->bytes;
}

/* The members that this rank sends to, or receives from, with a block for each. */
static int list_peers(const Collective *collective, bool is_sending, int *peers) {
    const Team *team = collective->team;
    int kind = collective->kind, count = 0;
    bool is_root = team->me == collective->root;
    if (kind == BARRIER) return 0;
    if (kind == BCAST && is_root) return *peers = team->me, is_sending;
    if (kind == ALLGATHER && is_sending) return *peers = team->me, 1;
    if (kind <= SCATTER && is_sending == (kind == GATHER))
        return *peers = collective->root, is_peer_of(team, team->me, collective->root);
    if (kind <= SCATTER && !is_root) return 0;
    for (int member = 0; member < team->size; member++)
        if (is_peer_of(team, team->me, member)) peers[count++] = member;
    return count;
}

/* Whether this rank gives MPI_IN_PLACE. */
static bool omits_buffer(const Collective *collective) {
    return collective->is_in_place && (collective->kind >= ALLGATHER || collective->team->me == collective->root);
}

static void load(Collective *collective, long round) {
    int peers[MOST_RANKS], me = collective->team->me;
    Data *out = collective->out ? collective->out : collective->in;
    int first = !collective->out && collective->kind != ALLTOALL ? me : 0;
    for (int block = 0, count = list_peers(collective, true, peers); block < count; block++)
        fill_block(out, first + block, block_key(collective, me, peers[block]) + round);
    for (int block = 0, count = list_peers(collective, false, peers); block < count && collective->in; block++)
        expect_block(collective->in, block, block_key(collective, peers[block], me) + round);
}

static void call(Collective *collective, MPI_Request *request) {
    static Data unused = {.types = {MPI_BYTE}}, in_place = {.base = MPI_IN_PLACE, .types = {MPI_BYTE}};
    Data *absent = omits_buffer(collective) ? &in_place : &unused;
    Data *out = collective->out ? collective->out : absent, *in = collective->in ? collective->in : absent;
    int root = root_argument(collective);
    MPI_Comm comm = collective->team->comm;
#define CALL(Name, name, ...) IN_FORM(collective->form, request, Name, name, __VA_ARGS__)
    bool is_regular = collective->spacing == REGULAR;
    switch (collective->kind) {
    case BARRIER:
        CALL(Barrier, barrier, comm);
        break;
    case BCAST:
        CALL(Bcast, bcast, BUFFER(collective->out ? out : in), root, comm);
        break;
    case GATHER:
        if (is_regular) CALL(Gather, gather, BUFFER(out), BUFFER(in), root, comm);
        else CALL(Gatherv, gatherv, BUFFER(out), COUNTS(in), in->types[0], root, comm);
        break;
    case SCATTER:
        if (is_regular) CALL(Scatter, scatter, BUFFER(out), BUFFER(in), root, comm);
        else CALL(Scatterv, scatterv, COUNTS(out), out->types[0], BUFFER(in), root, comm);
        break;
    case ALLGATHER:
        if (is_regular) CALL(Allgather, allgather, BUFFER(out), BUFFER(in), comm);
        else CALL(Allgatherv, allgatherv, BUFFER(out), COUNTS(in), in->types[0], comm);
        break;
    case ALLTOALL:
        if (is_regular) CALL(Alltoall, alltoall, BUFFER(out), BUFFER(in), comm);
        else if (collective->spacing == OWN_TYPES)
            CALL(Alltoallw, alltoallw, COUNTS(out), out->types, COUNTS(in), in->types, comm);
        else CALL(Alltoallv, alltoallv, COUNTS(out), out->types[0], COUNTS(in), in->types[0], comm);
    }
}

static Data *new_side(const Collective *collective, bool is_sending) {
    int peers[MOST_RANKS], me = collective->team->me, count = list_peers(collective, is_sending, peers);
    long units[MOST_RANKS];
    if (count == 0 || (omits_buffer(collective) && is_sending != (collective->kind == SCATTER))) return NULL;
    for (int block = 0; block < count; block++)
        units[block] =
            is_sending ? block_units(collective, me, peers[block]) : block_units(collective, peers[block], me);
    bool has_displacements = collective->kind == ALLTOALL || is_sending == (collective->kind == SCATTER);
    return new_blocks(collective->unit, count, units, has_displacements ? collective->spacing : REGULAR);
}

void plan_movement(Collective *collective, Dice *dice) {
    static const char *const names[] = {"barrier", "bcast", "gather", "scatter", "allgather", "alltoall"};
    int kind = collective->kind = below(dice, KINDS);
    collective->spacing = below(dice, kind == ALLTOALL ? 3 : kind >= GATHER ? 2 : 1);
    collective->is_in_place &= kind >= GATHER;
    collective->unit = pick_unit(dice), collective->load = load, collective->call = call;
    collective->out = new_side(collective, true), collective->in = new_side(collective, false);
    note("%s%s", names[kind], (const char *[]){"", "v", "w"}[collective->spacing]);
}
