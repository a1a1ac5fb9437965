// ranks: 1
/* A parent may send to any child as soon as the spawn returns, however late that child was in starting. */
#include "check.h"

enum { ROUNDS = 40, CHILDREN = 2 };

int main(int argc, char **argv) {
    MPI_Comm others;
    int number = -1;
    start();
    MPI_Comm_get_parent(&others);
    if (argc > 1) {
        MPI_Recv(&number, 1, MPI_INT, 0, 0, others, MPI_STATUS_IGNORE);
        MPI_Ssend(&number, 1, MPI_INT, 0, 1, others);
        MPI_Comm_free(&others);
        return MPI_Finalize();
    }
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Comm_spawn(argv[0], (char *[]){"child", NULL}, CHILDREN, MPI_INFO_NULL, 0, WORLD, &others,
                       MPI_ERRCODES_IGNORE);
        for (int child = CHILDREN; child--;) MPI_Send(&child, 1, MPI_INT, child, 0, others);
        for (int child = 0; child < CHILDREN; child++) {
            MPI_Recv(&number, 1, MPI_INT, child, 1, others, MPI_STATUS_IGNORE);
            CHECK_EQUAL(number, child);
        }
        MPI_Comm_free(&others);
    }
    return finish();
}
