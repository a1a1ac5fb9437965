// ranks: 2
// finds: error: a receive buffer overlaps itself
// says: on rank 1, 4 bytes at
#include "check.h"

int main(void) {
    start();
    int own[2] = {0}, all[4];
    MPI_Gatherv(own, 2, MPI_INT, all, (int[]){2, 2}, (int[]){0, 1}, MPI_INT, 1, WORLD); // here: rank 1
    return finish();
}
