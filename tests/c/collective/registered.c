// ranks: 1 4
/* An allreduce registered from C runs in every form, declines, delegates and reports its mistakes. */
#include "forms.h"
#include <mpix.h>

static int choose(const MPIX_Coll_shape *shape, const char **built_in) {
    *built_in = "shared_flat";
    return shape->bytes == 2 * sizeof(int) ? MPIX_COLL_DECLINE : shape->bytes == 3 * sizeof(int) ? MPIX_COLL_DELEGATE : MPIX_COLL_ACCEPT;
}

/* Every input goes round the ring. The state is two buffers that take turns. */
static int circulate(MPIX_Coll_call *call) {
    size_t bytes = call->input->bytes;
    if (bytes == 4 * sizeof(int)) return call->send(call, call->input->data, bytes, call->size), 0;
    if (call->round == 0) {
        ++*(int *)call->context;
        call->state = memcpy(call->scratch(call, 2 * bytes), call->input->data, bytes);
    }
    char *arrived = (char *)call->state + call->round % 2 * bytes, *other = (char *)call->state + !(call->round % 2) * bytes;
    if (call->round == 0) memcpy(call->output->data, arrived, bytes);
    else call->reduce(call, arrived, call->output->data, bytes);
    if (call->round < call->size - 1) {
        call->send(call, arrived, bytes, (call->rank + 1) % call->size);
        call->receive(call, other, bytes, (call->rank + call->size - 1) % call->size);
    }
    return 0;
}

int main(void) {
    int calls = 0, flag;
    MPIX_Coll_algorithm algorithm = {MPIX_COLL_VERSION, MPIX_COLL_NEEDS_COMMUTATIVE, "allreduce", "circle", NULL, choose, circulate, &calls};
    MPI_Request bystander;
    start();
    return_errors();
    CHECK_CLASS(MPIX_Coll_register(&algorithm), MPI_SUCCESS);
    CHECK_CLASS(MPIX_Coll_register(&algorithm), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Coll_register(&(MPIX_Coll_algorithm){0}), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Coll_register(NULL), MPI_ERR_ARG);
    MPI_Irecv(&flag, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &bystander);
    for (Form form = BLOCKING; form < FORMS; form++) {
        int values[4];
        for (int count = 1; count <= 3; count++) {
            for (int i = 0; i < count; i++) values[i] = rank + i;
            CHECK_CLASS(IN_FORM(form, Allreduce, allreduce, MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, WORLD), MPI_SUCCESS);
            for (int i = 0; i < count; i++) CHECK_EQUAL(values[i], size * (size - 1) / 2 + size * i);
        }
        CHECK_EQUAL(calls, form + 1);
        CHECK_CLASS(IN_FORM(form, Allreduce, allreduce, MPI_IN_PLACE, values, 4, MPI_INT, MPI_SUM, WORLD), MPI_ERR_RANK);
    }
    MPI_Test(&bystander, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Cancel(&bystander), MPI_Wait(&bystander, MPI_STATUS_IGNORE);
    return finish();
}
