/* The C half of mixed.f90. */
#include <mpi.h>

static int barriers;

int MPI_Barrier(MPI_Comm comm) { return barriers++, PMPI_Barrier(comm); }

int check_in_c(int key, MPI_F08_status *ignored) {
    MPI_Aint *value;
    int flag;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &flag);
    int is_right = barriers == 1 && flag && *value == 42 && ignored == MPI_F08_STATUS_IGNORE;
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, (void *)4096);
    return is_right;
}
