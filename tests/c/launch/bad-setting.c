/* A setting with a bad value stops MPI_Init, with the cure. */
// ranks: singleton 2
// status: failure
// prints: TUTTI_SINGLE_COPY is "maybe", but it must be true or false
#include "check.h"

int main(void) {
    setenv("TUTTI_SINGLE_COPY", "maybe", 1);
    start();
    return finish();
}
