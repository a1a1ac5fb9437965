/* A program's own MPI_ function replaces the library's, which it reaches as PMPI_ and which never calls it back. */
#include "../check.h"

static int barriers, ranks_asked;

int MPI_Barrier(MPI_Comm comm) { return barriers++, PMPI_Barrier(comm); }
int MPI_Comm_rank(MPI_Comm comm, int *result) { return ranks_asked++, PMPI_Comm_rank(comm, result); }

int main(void) {
    MPI_Comm half;
    start();
    MPI_Pcontrol(1, "ignored");
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Barrier(half);
    MPI_Comm_free(&half);
    finish();
    CHECK(barriers == 1 && ranks_asked == 1);
    return 0;
}
