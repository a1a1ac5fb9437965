// ranks: 2 3 4 5 6 7 8 9
/* Every collective of an intercommunicator, in every form, between groups of unequal size. */
#include "forms.h"

enum { MOST = 9 };

/* The ranks in MPI_COMM_WORLD of the remote group are first, first + 1, ... */
static int first, remote_size, local_rank, local_size;
static MPI_Comm inter;

static void rooted(Form form, int world_root) {
    int is_remote = world_root >= first && world_root < first + remote_size, is_root = rank == world_root;
    int root = is_remote ? world_root - first : is_root ? MPI_ROOT : MPI_PROC_NULL;
    int all[MOST], ones[MOST], backwards[MOST], value = is_root ? 77 : -1, sum = 0;
    for (int r = 0; r < remote_size; r++) ones[r] = 1, backwards[r] = remote_size - 1 - r, sum += first + r;
    IN_FORM(form, Bcast, bcast, &value, 1, MPI_INT, root, inter);
    CHECK_EQUAL(value, is_root || is_remote ? 77 : -1);
    IN_FORM(form, Gather, gather, &rank, 1, MPI_INT, all, 1, MPI_INT, root, inter);
    for (int r = 0; is_root && r < remote_size; r++) CHECK_EQUAL(all[r], first + r);
    IN_FORM(form, Scatterv, scatterv, all, ones, backwards, MPI_INT, &value, 1, MPI_INT, root, inter);
    if (is_remote) CHECK_EQUAL(value, rank - local_rank + local_size - 1 - local_rank);
    IN_FORM(form, Gatherv, gatherv, &rank, 1, MPI_INT, all, ones, backwards, MPI_INT, root, inter);
    IN_FORM(form, Scatter, scatter, all, 1, MPI_INT, &value, 1, MPI_INT, root, inter);
    if (is_remote) CHECK_EQUAL(value, rank - local_rank + local_size - 1 - local_rank);
    IN_FORM(form, Reduce, reduce, is_remote ? &rank : NULL, is_root ? &value : NULL, 1, MPI_INT, MPI_SUM, root, inter);
    if (is_root) CHECK_EQUAL(value, sum);
}

static void symmetric(Form form) {
    int own[MOST * MOST], all[MOST], ones[MOST], at[MOST], shares[MOST], value, sum = 0;
    for (int r = 0; r < remote_size; r++) ones[r] = 1, at[r] = r, sum += first + r;
    for (int r = 0; r < local_size; r++) shares[r] = remote_size;
    for (int i = 0; i < LENGTH(own); i++) own[i] = 100 * rank + i;
    IN_FORM(form, Barrier, barrier, inter);
    IN_FORM(form, Allreduce, allreduce, &rank, &value, 1, MPI_INT, MPI_SUM, inter);
    CHECK_EQUAL(value, sum);
    for (int varied = 0; varied < 2; varied++) {
        if (varied) IN_FORM(form, Allgatherv, allgatherv, &rank, 1, MPI_INT, all, ones, at, MPI_INT, inter);
        else IN_FORM(form, Allgather, allgather, &rank, 1, MPI_INT, all, 1, MPI_INT, inter);
        for (int r = 0; r < remote_size; r++) CHECK_EQUAL(all[r], first + r);
        if (varied) IN_FORM(form, Alltoallv, alltoallv, own, ones, at, MPI_INT, all, ones, at, MPI_INT, inter);
        else IN_FORM(form, Alltoall, alltoall, own, 1, MPI_INT, all, 1, MPI_INT, inter);
        for (int r = 0; r < remote_size; r++) CHECK_EQUAL(all[r], 100 * (first + r) + local_rank);
        if (varied) IN_FORM(form, Reduce_scatter, reduce_scatter, own, all, shares, MPI_INT, MPI_SUM, inter);
        else IN_FORM(form, Reduce_scatter_block, reduce_scatter_block, own, all, remote_size, MPI_INT, MPI_SUM, inter);
        for (int i = 0; i < remote_size; i++) CHECK_EQUAL(all[i], 100 * sum + remote_size * (local_rank * remote_size + i));
    }
}

int main(void) {
    MPI_Comm half;
    int value;
    start();
    int split = (size + 1) / 3, is_low = rank < split;
    first = is_low ? split : 0;
    MPI_Comm_split(WORLD, is_low, rank, &half);
    MPI_Intercomm_create(half, 0, WORLD, first, 0, &inter);
    MPI_Comm_rank(inter, &local_rank), MPI_Comm_size(inter, &local_size), MPI_Comm_remote_size(inter, &remote_size);
    for (Form form = BLOCKING; form < FORMS; form++) {
        symmetric(form);
        for (int root = 0; root < size; root++) rooted(form, root);
    }
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Scan(&rank, &value, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER);
    return finish();
}
