// ranks: 1 2 3 4 5 6 7 8 9
// seconds: 300
/* Every registered algorithm, in every form, against answers worked out here: in place and not, with gaps in the
 * datatype, empty and uneven blocks, and an operation that does not commute. */
#include "forms.h"
#include <mpix.h>

enum { MOST_RANKS = 9, LONG_COUNT = 2300, ROOM = 2 * (2 * LONG_COUNT + 1) * MOST_RANKS + 2 };
typedef uint64_t Item;
static const Item UNTOUCHED = -1;

static struct Case {
    const char *collective, *algorithm;
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Op op;
    Form form;
    int count, root, in_place, spacing, ordered;
} c;

/* Blocks in one array, and what they must hold afterwards. */
typedef struct {
    Item items[ROOM], expected[ROOM];
    int counts[MOST_RANKS], at[MOST_RANKS], used;
} Side;
static Side from, to;

static int is(const char *collective) { return !strcmp(c.collective, collective); }
static Item item(int source, int target, int index) {
    return ((source * 16 + target + 1) * 0x9e3779b97f4a7c15u + index * 0x632be59bd9b4e019u) | (Item)1 << 32;
}

/* Composes the maps x -> ax + b whose a and b are the halves of an item. */
static Item compose(Item left, Item right) {
    uint32_t factor = (left >> 32) * (right >> 32), term = (left >> 32) * (uint32_t)right + (uint32_t)left;
    return (Item)factor << 32 | term;
}

static void compose_all(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*type == c.type);
    Item *left = in, *right = inout;
    for (int i = 0; i < *count * c.spacing; i += c.spacing) right[i] = compose(left[i], right[i]);
}

static Item reduced(int ranks, int target, int index) {
    Item result = item(0, target, index);
    for (int r = 1; r < ranks; r++) result = c.ordered ? compose(result, item(r, target, index)) : result + item(r, target, index);
    return result;
}

static int is_varied(void) { return c.collective[strlen(c.collective) - 1] == 'v' || (is("reduce_scatter") && c.root % 2); }
static int length(int one, int other) { return is_varied() ? (one + other + c.root) % 3 * c.count : c.count; }

/* Adds an untouched block. Where displacements allow it, an item lies between blocks. */
static void add_block(Side *side, int block, int count) {
    side->at[block] = side->used, side->counts[block] = count;
    side->used += count + (is_varied() && !is("reduce_scatter"));
    for (int i = side->at[block] * c.spacing; i <= side->used * c.spacing; i++) side->items[i] = side->expected[i] = UNTOUCHED;
}

#define EACH(side, block) for (int i = 0, k = (side)->at[block] * c.spacing; i < (side)->counts[block]; i++, k += c.spacing)
#define GIVE(side, block, value) EACH(side, block) (side)->items[k] = (side)->expected[k] = (value)
#define WANT(side, block, value) EACH(side, block) (side)->expected[k] = (value)

static int move_data(void) {
    int is_root = rank == c.root, varied = is_varied(), n = c.count;
    void *input = from.items, *output = to.items;
    MPI_Datatype t = c.type;
    if (is("bcast")) {
        add_block(&to, 0, n);
        if (is_root) GIVE(&to, 0, item(c.root, 0, i));
        WANT(&to, 0, item(c.root, 0, i));
        return IN_FORM(c.form, Bcast, bcast, output, n, t, c.root, c.comm);
    }
    if (is("scatter") || is("scatterv")) {
        for (int r = 0; r < size; r++) {
            add_block(&from, r, length(r, 0));
            GIVE(&from, r, item(0, r, i));
        }
        add_block(&to, 0, length(rank, 0));
        if (c.in_place && is_root) output = MPI_IN_PLACE;
        else WANT(&to, 0, item(0, rank, i));
        return varied ? IN_FORM(c.form, Scatterv, scatterv, input, from.counts, from.at, t, output, to.counts[0], t, c.root, c.comm)
                      : IN_FORM(c.form, Scatter, scatter, input, n, t, output, n, t, c.root, c.comm);
    }
    if (is("alltoall") || is("alltoallv")) {
        for (int r = 0; r < size; r++) {
            add_block(&from, r, length(rank, r)), add_block(&to, r, length(rank, r));
            GIVE(c.in_place ? &to : &from, r, item(rank, r, i));
            WANT(&to, r, item(r, rank, i));
        }
        if (c.in_place) input = MPI_IN_PLACE;
        return varied ? IN_FORM(c.form, Alltoallv, alltoallv, input, from.counts, from.at, t, output, to.counts, to.at, t, c.comm)
                      : IN_FORM(c.form, Alltoall, alltoall, input, n, t, output, n, t, c.comm);
    }
    if (is("neighbor")) {
        for (int way = 0; way < 2; way++) {
            add_block(&from, way, n), add_block(&to, way, n);
            GIVE(&from, way, item(rank, way, i));
            WANT(&to, way, item((rank + (way ? 1 : size - 1)) % size, !way, i));
        }
        return IN_FORM(c.form, Neighbor_alltoall, neighbor_alltoall, input, n, t, output, n, t, c.comm);
    }
    int everywhere = is("allgather") || is("allgatherv"), own = length(rank, 0);
    CHECK(everywhere || is("gather") || is("gatherv"));
    add_block(&from, 0, own);
    GIVE(&from, 0, item(rank, 0, i));
    for (int r = 0; r < size; r++) {
        add_block(&to, r, length(r, 0));
        if (everywhere || is_root) WANT(&to, r, item(r, 0, i));
    }
    if (c.in_place && (everywhere || is_root)) {
        input = MPI_IN_PLACE;
        GIVE(&to, rank, item(rank, 0, i));
    }
    if (everywhere)
        return varied ? IN_FORM(c.form, Allgatherv, allgatherv, input, own, t, output, to.counts, to.at, t, c.comm)
                      : IN_FORM(c.form, Allgather, allgather, input, n, t, output, n, t, c.comm);
    return varied ? IN_FORM(c.form, Gatherv, gatherv, input, own, t, output, to.counts, to.at, t, c.root, c.comm)
                  : IN_FORM(c.form, Gather, gather, input, n, t, output, n, t, c.root, c.comm);
}

static int reduce(void) {
    int in_place = c.in_place && (!is("reduce") || rank == c.root), n = c.count;
    void *input = in_place ? MPI_IN_PLACE : from.items, *output = to.items;
    MPI_Datatype t = c.type;
    for (int r = 0; r < (is("reduce_scatter") ? size : 1); r++) {
        add_block(&from, r, length(r, 0)), add_block(&to, r, length(r, 0));
        GIVE(in_place ? &to : &from, r, item(rank, r, i));
    }
    if (is("reduce_scatter")) {
        for (int i = 0; i < length(rank, 0); i++) to.expected[i * c.spacing] = reduced(size, rank, i);
        return is_varied() ? IN_FORM(c.form, Reduce_scatter, reduce_scatter, input, output, from.counts, t, c.op, c.comm)
                           : IN_FORM(c.form, Reduce_scatter_block, reduce_scatter_block, input, output, n, t, c.op, c.comm);
    }
    int ranks = is("scan") ? rank + 1 : is("exscan") ? rank : is("reduce") && rank != c.root ? 0 : size;
    if (ranks) WANT(&to, 0, reduced(ranks, 0, i));
    if (is("scan")) return IN_FORM(c.form, Scan, scan, input, output, n, t, c.op, c.comm);
    if (is("exscan")) return IN_FORM(c.form, Exscan, exscan, input, output, n, t, c.op, c.comm);
    if (is("reduce")) return IN_FORM(c.form, Reduce, reduce, input, output, n, t, c.op, c.root, c.comm);
    return IN_FORM(c.form, Allreduce, allreduce, input, output, n, t, c.op, c.comm);
}

/* Says whether the algorithm applied. One that does not must say what it needs. */
static int check_case(void) {
    from.used = to.used = 0;
    from.items[0] = from.expected[0] = to.items[0] = to.expected[0] = UNTOUCHED;
    int reduces = strstr(c.collective, "reduce") || strstr(c.collective, "scan"), ignored;
    int code = is("barrier") ? IN_FORM(c.form, Barrier, barrier, c.comm) : reduces ? reduce() : move_data();
    if (code != MPI_SUCCESS) {
        char text[MPI_MAX_ERROR_STRING];
        MPI_Error_string(code, text, &ignored);
        if (!strstr(text, "it needs")) FAIL("%s=%s: %s", c.collective, c.algorithm, text);
        return 0;
    }
    for (Side *side = &from; side; side = side == &from ? &to : NULL)
        if (memcmp(side->items, side->expected, (side->used * c.spacing + 1) * sizeof(Item)))
            FAIL("%s=%s is wrong: form %d, count %d, root %d, in place %d, spacing %d, ordered %d", c.collective, c.algorithm,
                 c.form, c.count, c.root, c.in_place, c.spacing, c.ordered);
    return 1;
}

int main(void) {
    char collective[MPI_MAX_OBJECT_NAME], algorithm[MPI_MAX_OBJECT_NAME], choice[2 * MPI_MAX_OBJECT_NAME];
    MPI_Datatype spaced;
    MPI_Op composition;
    MPI_Info info;
    MPI_Comm node;
    int index = 0, found, node_size;
    start();
    MPI_Type_create_resized(MPI_UINT64_T, 0, 2 * sizeof(Item), &spaced), MPI_Type_commit(&spaced);
    MPI_Op_create(compose_all, 0, &composition);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node), MPI_Comm_size(node, &node_size);
    MPI_Info_create(&info);
    MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &c.comm);
    MPI_Comm_set_errhandler(c.comm, MPI_ERRORS_RETURN);
    c.collective = collective, c.algorithm = algorithm;
    for (; MPIX_Coll_get_algorithm(index, collective, algorithm, &found), found; index++) {
        snprintf(choice, sizeof choice, "%s=%s", collective, algorithm);
        MPI_Info_set(info, "tutti_coll_algorithms", choice);
        CHECK_EQUAL(MPI_Comm_set_info(c.comm, info), MPI_SUCCESS);
        int ran = 0;
        for (int i = 0; i < 8 * FORMS; i++) {
            c.form = i / 8, c.in_place = i & 1, c.spacing = i & 2 ? 2 : 1, c.ordered = i >> 2 & 1;
            c.count = (int[]){1, LONG_COUNT, 0, 11, 150}[(i + size) % 5], c.root = (i + i / 8) % size;
            c.type = c.spacing == 2 ? spaced : MPI_UINT64_T, c.op = c.ordered ? composition : MPI_SUM;
            ran += check_case();
        }
        /* The others need two groups, which between.c has, or a power of two, or another spread over the nodes. */
        int may_not_apply = !strcmp(algorithm, "leaders") || strstr(choice, "allgather") ||
                            strstr(algorithm, node_size == size || node_size == 1 ? "hierarchical" : "shared") ||
                            (node_size == 1 && strstr(algorithm, "shared"));
        if (ran < 4 * FORMS && !may_not_apply) FAIL("%s ran %d times", choice, ran);
    }
    CHECK(index > 50);
    return finish();
}
