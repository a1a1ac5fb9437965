/* The collectives that combine data. The model folds the operands one by one, in the order of the ranks. */
#include "collective.h"

enum { REDUCE, ALLREDUCE, SCATTER_BLOCK, SCATTER, SCAN, EXSCAN, KINDS };

static bool is_scattered(const Collective *collective) {
    return collective->kind == SCATTER_BLOCK || collective->kind == SCATTER;
}

/* The first member of this rank's own group. */
static int first_local(const Team *team) { return team->me - rank_of(team, team->me); }

static void load(Collective *collective, long round) {
    const Team *team = collective->team;
    const Arithmetic *arithmetic = &collective->arithmetic;
    long count = collective->longest / arithmetic->bytes, first = 0;
    char *result = malloc(collective->longest + 1), *operand = malloc(collective->longest + 1);
    Data *out = collective->out ? collective->out : collective->in;
    make_operand(arithmetic, operand, 0, count, mix(collective->key + round, team->me));
    set_bytes(out, 0, operand, count * arithmetic->bytes, true);

    int lowest = first_peer(team, team->me), end = lowest + count_peers(team, team->me);
    if (collective->kind >= SCAN) end = team->me + (collective->kind == SCAN);
    if (is_scattered(collective)) count = collective->shares[team->me];
    for (int member = first_local(team); is_scattered(collective) && member < team->me; member++)
        first += collective->shares[member];
    if (collective->kind == REDUCE && team->me != collective->root) end = lowest;
    for (int member = lowest; member < end; member++) {
        make_operand(arithmetic, member == lowest ? result : operand, first, count,
                     mix(collective->key + round, member));
        if (member > lowest) fold(arithmetic, result, operand, count);
    }
    if (end > lowest) set_bytes(collective->in, 0, result, count * arithmetic->bytes, false);
    free(result), free(operand);
}

static void call(Collective *collective, MPI_Request *request) {
    const Team *team = collective->team;
    void *out = collective->out ? collective->out->base : MPI_IN_PLACE, *in = collective->in->base;
    int count = collective->longest / collective->arithmetic.bytes, *shares = collective->shares + first_local(team);
    MPI_Datatype type = collective->in->types[0];
    MPI_Op op = collective->arithmetic.op;
#define CALL(Name, name, counts, ...) \
    IN_FORM(collective->form, request, Name, name, out, in, counts, type, op, ##__VA_ARGS__, team->comm)
    switch (collective->kind) {
    case REDUCE:
        CALL(Reduce, reduce, count, root_argument(collective));
        break;
    case ALLREDUCE:
        CALL(Allreduce, allreduce, count);
        break;
    case SCATTER_BLOCK:
        CALL(Reduce_scatter_block, reduce_scatter_block, *shares);
        break;
    case SCATTER:
        CALL(Reduce_scatter, reduce_scatter, shares);
        break;
    case SCAN:
        CALL(Scan, scan, count);
        break;
    case EXSCAN:
        CALL(Exscan, exscan, count);
    }
}

static Data *new_operand(const Arithmetic *arithmetic, long count, int spread) {
    Shape shape = contiguous_shape(unsigned_unit(arithmetic->bytes), 1);
    MPI_Type_free(&shape.type);
    shape.type = arithmetic->type, shape.extent *= spread;
    if (spread > 1)
        MPI_Type_create_resized(arithmetic->type, 0, shape.extent, &shape.type), MPI_Type_commit(&shape.type);
    return new_data_of(shape, count, count * arithmetic->bytes);
}

/* Cuts `count` elements among the members from `first` to `end`. */
static void deal(Collective *collective, Dice *dice, int first, int end, long count) {
    for (int member = first; member < end; member++) {
        long fair = count / (end - member), uneven = below(dice, MIN(2 * fair, count) + 1);
        count -= collective->shares[member] = collective->kind == SCATTER && member < end - 1 ? uneven : fair;
    }
}

void plan_reduction(Collective *collective, Dice *dice) {
    static const char *const names[] = {"reduce",         "allreduce", "reduce_scatter_block",
                                        "reduce_scatter", "scan",      "exscan"};
    const Team *team = collective->team;
    int kind = collective->kind = below(dice, team->split ? SCAN : KINDS);
    Arithmetic *arithmetic = &collective->arithmetic;
    *arithmetic = pick_arithmetic(dice);
    int spread = arithmetic->family == USER ? 1 + below(dice, 3) : 1;
    long count = collective->longest / arithmetic->bytes;
    if (kind == SCATTER_BLOCK) count -= count % (MAX(team->split, 1) * (team->size - team->split));
    collective->longest = count * arithmetic->bytes;
    deal(collective, dice, 0, team->split, count), deal(collective, dice, team->split, team->size, count);
    bool omits_operand = collective->is_in_place && (kind != REDUCE || team->me == collective->root);
    if (!omits_operand) collective->out = new_operand(arithmetic, count, spread);
    if (!omits_operand && is_scattered(collective)) count = collective->shares[team->me];
    collective->in = new_operand(arithmetic, count, spread);
    collective->load = load, collective->call = call;
    note("%s by %s of %d bytes, spread %d", names[kind], arithmetic->name, arithmetic->bytes, spread);
}
