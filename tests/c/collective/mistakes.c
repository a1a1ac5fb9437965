// ranks: 6
// settings: TUTTI_COLL_SHARED_AFTER=0
/* Mistakes give the right class, and leave the communicator usable. */
#include "forms.h"

int main(void) {
    int values[12] = {0}, results[12], counts[6] = {1, 1, -1, 1, 1, 1}, at[6] = {0};
    MPI_Info info;
    start();
    return_errors();
    for (Form form = BLOCKING; form < FORMS; form++) {
        CHECK_CLASS(IN_FORM(form, Allreduce, allreduce, values, values, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
        CHECK_CLASS(IN_FORM(form, Allgather, allgather, values + rank, 1, MPI_INT, values, 1, MPI_INT, WORLD), MPI_ERR_BUFFER);
        CHECK_CLASS(IN_FORM(form, Allreduce, allreduce, values, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
        CHECK_CLASS(IN_FORM(form, Allreduce, allreduce, values, results, 1, MPI_INT, MPI_REPLACE, WORLD), MPI_ERR_OP);
        CHECK_CLASS(IN_FORM(form, Alltoall, alltoall, values, 2, MPI_INT, results, 1, MPI_INT, WORLD), MPI_ERR_TRUNCATE);
        CHECK_CLASS(IN_FORM(form, Allgatherv, allgatherv, values, 1, MPI_INT, results, counts, at, MPI_INT, WORLD), MPI_ERR_COUNT);
        CHECK_CLASS(IN_FORM(form, Bcast, bcast, values, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
        CHECK_CLASS(IN_FORM(form, Neighbor_alltoall, neighbor_alltoall, values, 1, MPI_INT, results, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY);
        /* Ranks that hear of a wrong length only through another rank fail too. */
        CHECK_EQUAL(IN_FORM(form, Bcast, bcast, values, rank ? 1 : 9, MPI_INT, 0, WORLD) != MPI_SUCCESS, rank != 0);
        CHECK_EQUAL(IN_FORM(form, Bcast, bcast, values, rank ? 9 : 1, MPI_INT, 0, WORLD) != MPI_SUCCESS, rank != 0);
    }
    MPI_Info_create(&info);
    MPI_Info_set(info, "tutti_coll_algorithms", "allgather=rung");
    CHECK_CLASS(MPI_Comm_set_info(WORLD, info), MPI_ERR_INFO_VALUE);
    MPI_Info_set(info, "tutti_coll_algorithms", "allgather=recursive_doubling");
    CHECK_CLASS(MPI_Allgather_init(values, 1, MPI_INT, results, 1, MPI_INT, WORLD, info, &form_request), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Comm_set_info(WORLD, info), MPI_SUCCESS);
    CHECK_CLASS(MPI_Allgather(values, 1, MPI_INT, results, 1, MPI_INT, WORLD), MPI_ERR_ARG);
    /* The library's own allgather is not the user's to force. */
    MPI_Comm part;
    CHECK_CLASS(MPI_Comm_split(WORLD, 0, 0, &part), MPI_SUCCESS);
    CHECK_CLASS(MPI_Allreduce(&rank, results, 1, MPI_INT, MPI_SUM, WORLD), MPI_SUCCESS);
    CHECK_EQUAL(results[0], 15);
    return finish();
}
