/* Every rank adds 1, and checks the total. */
#include <mpi.h>

int main(int argc, char **argv) {
    int total = 1, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return size < 2 || total != size;
}
