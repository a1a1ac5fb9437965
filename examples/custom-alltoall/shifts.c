/* An alltoall of one's own, as a plug-in: in round r, every rank sends to the rank r + 1 places ahead.
 *
 *   mpicc -O2 -shared -fPIC shifts.c -o shifts.so
 *   TUTTI_COLL_PLUGINS=./shifts.so mpiexec -n 4 ./any_program
 */
#include <mpix_coll.h>
#include <string.h>

static int choose(const MPIX_Coll_shape *shape, const char **built_in) {
    if (shape->size == 1) return MPIX_COLL_DECLINE;
    /* With many ranks and tiny blocks, a round for each peer is too many. */
    if (shape->size > 32 && shape->bytes <= 256) {
        *built_in = "bruck";
        return MPIX_COLL_DELEGATE;
    }
    return MPIX_COLL_ACCEPT;
}

static int shift(MPIX_Coll_call *call) {
    int distance = call->round + 1;
    const MPIX_Coll_block *out = &call->input[(call->rank + distance) % call->size];
    const MPIX_Coll_block *in = &call->output[(call->rank + call->size - distance) % call->size];
    if (distance == call->size) {
        /* The rank's own block. This round starts no transfer, so it is the last. */
        memcpy(in->data, out->data, out->bytes);
    } else {
        call->send(call, out->data, out->bytes, out->peer);
        call->receive(call, in->data, in->bytes, in->peer);
    }
    return 0;
}

const MPIX_Coll_algorithm MPIX_Coll_algorithms[] = {
    {.version = MPIX_COLL_VERSION,
     .collective = "alltoall",
     .name = "shifts",
     .description = "one peer further round the ring in each round",
     .choose = choose,
     .round = shift},
    {0},
};
