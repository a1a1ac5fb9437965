/* Data interfaces: objects whose size the receiver learns on arrival, given in any of the three ways. */
#include "pairs.h"

#if ON_TUTTI

typedef struct {
    enum { BY_DATATYPE, BY_REGIONS, BY_PIECES } way;
    const Unit *unit;
    uint64_t key;
    long header_bytes;
    Data *data;
    char *packed;
    bool is_finished;
} Object;

static int give_header(void *context, const void *argument, void *header, MPI_Count *bytes) {
    const Object *object = argument;
    make_pattern(header, *bytes = object->header_bytes, ~object->key);
    return MPI_SUCCESS;
}

/* Callbacks may run on any thread, so the buffer is made beforehand, and here only its length is checked. */
static int prepare(void *context, void *argument, const void *header, MPI_Count header_bytes, MPI_Count bytes) {
    const Object *object = argument;
    char expected[MPIX_MAX_HEADER];
    CHECK(header_bytes == object->header_bytes && bytes == object->data->starts[1]);
    make_pattern(expected, header_bytes, ~object->key);
    CHECK(memcmp(header, expected, header_bytes) == 0);
    return MPI_SUCCESS;
}

static int give_datatype(void *context, void *argument, void **base, MPI_Count *count, MPI_Datatype *type,
                         int *temporary) {
    const Object *object = argument;
    if (object->way != BY_DATATYPE) return MPIX_DECLINE;
    *base = object->data->base, *count = object->data->counts[0], *temporary = true;
    return MPI_Type_dup(object->data->types[0], type);
}

static int give_regions(void *context, void *argument, MPIX_Iov regions[], MPI_Count room, MPI_Count *count) {
    const Object *object = argument;
    const Shape *model = &object->data->model;
    if (object->way != BY_REGIONS) return MPIX_DECLINE;
    for (long index = 0; index < MIN(room, model->run_count); index++)
        regions[index] = (MPIX_Iov){object->data->base + model->runs[index].offset, model->runs[index].bytes};
    *count = model->run_count;
    return MPI_SUCCESS;
}

static int give_size(void *context, const void *object, MPI_Count *bytes) {
    *bytes = ((const Object *)object)->data->starts[1];
    return MPI_SUCCESS;
}

static int pack(void *context, const void *object, MPI_Count offset, void *piece, MPI_Count bytes) {
    memcpy(piece, ((const Object *)object)->packed + offset, bytes);
    return MPI_SUCCESS;
}

static int unpack(void *context, void *object, MPI_Count offset, const void *piece, MPI_Count bytes) {
    memcpy(((Object *)object)->packed + offset, piece, bytes);
    return MPI_SUCCESS;
}

static int finish(void *context, void *object) {
    ((Object *)object)->is_finished = true;
    return MPI_SUCCESS;
}

static Object new_object(const Unit *unit, uint64_t key, bool is_filled) {
    Dice dice = {key};
    Object object = {below(&own, 3), unit, key, pick_bytes(&dice, MPIX_MAX_HEADER)};
    long units = pick_bytes(&dice, 2 << 20) / unit->bytes, bytes = units * unit->bytes;
    object.data = new_data(unit, units), object.packed = NEW(char, bytes), object.is_finished = is_filled;
    if (is_filled) make_pattern(object.packed, bytes, key);
    if (object.way != BY_PIECES) set_pattern(object.data, 0, bytes, key, is_filled);
    return object;
}

static void check_and_free_object(Object *object) {
    long bytes = object->data->starts[1];
    char *expected = malloc(bytes + 1);
    make_pattern(expected, bytes, object->key);
    CHECK(object->is_finished && (object->way != BY_PIECES || memcmp(object->packed, expected, bytes) == 0));
    check_and_free(object->data), free(object->packed), free(expected);
}

void objects(Team *team, Dice *dice) {
    MPIX_Interface_callbacks callbacks = {give_header, prepare, give_datatype, give_regions,
                                          give_size,   pack,    unpack,        finish};
    MPIX_Interface interface;
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    const Unit *unit = pick_unit(dice);
    MPIX_Interface_create(&callbacks, NULL, &interface);
    if (one_in(dice, 3) && !team->sharer && !team->split) {
        int root = below(dice, team->size);
        Object object = new_object(unit, roll(dice), team->me == root);
        note("broadcast, way %d", object.way);
        if (one_in(dice, 2)) MPIX_Bcast_object(&object, interface, root, team->comm);
        else MPIX_Ibcast_object(&object, interface, root, team->comm, requests), complete(1, requests, NULL);
        check_and_free_object(&object);
    } else {
        Partners partners = pick_partners(team, dice);
        Object out = new_object(unit, partners.key_out, true);
        Object in = new_object(unit, partners.key_in, partners.from == MPI_PROC_NULL);
        note("way %d out, %d in", out.way, in.way);
        bool sends_first = one_in(&own, 2);
        if (sends_first) MPIX_Isend_object(&out, interface, partners.to, partners.tag, team->comm, requests);
        else MPIX_Irecv_object(&in, interface, partners.from, partners.tag, team->comm, requests);
        dawdle();
        if (sends_first) MPIX_Recv_object(&in, interface, partners.from, partners.tag, team->comm, MPI_STATUS_IGNORE);
        else MPIX_Send_object(&out, interface, partners.to, partners.tag, team->comm);
        complete(1, requests, NULL);
        check_and_free_object(&out), check_and_free_object(&in);
    }
    MPIX_Interface_free(&interface);
}

#else

void objects(Team *team, Dice *dice) { fail("data interfaces are Tutti's own"); }

#endif
