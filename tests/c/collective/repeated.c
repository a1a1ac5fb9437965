// ranks: singleton 3 20
/* The same alltoall, often enough to move from messages to shared memory, in every form. */
#include "forms.h"

int main(void) {
    start();
    int from[size], to[size];
    for (int call = 0; call < 100; call++) {
        for (int peer = 0; peer < size; peer++) from[peer] = (call * size + rank) * size + peer;
        IN_FORM(call % FORMS, Alltoall, alltoall, from, 1, MPI_INT, to, 1, MPI_INT, WORLD);
        for (int peer = 0; peer < size; peer++) CHECK_EQUAL(to[peer], (call * size + peer) * size + rank);
    }
    return finish();
}
