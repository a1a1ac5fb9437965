// memcheck: never
// ranks: 1
// abi: mpich
/* The limits on handles and on requests are those of docs/limits.md. */
#include "limits.h"

static void ignore(void *in, void *inout, int *count, MPI_Datatype *type) {}

int main(void) {
    MPI_Op op;
    MPI_Request request;
    int code, made;
    start(), return_errors();
    for (made = 0; (code = MPI_Op_create(ignore, 1, &op)) == MPI_SUCCESS;) made++;
    CHECK_REFUSAL(code, MPI_ERR_NO_MEM, "free some");
    CHECK_EQUAL(made, 2097152);
    for (made = 0; (code = MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &request)) == MPI_SUCCESS;) made++;
    CHECK_REFUSAL(code, MPI_ERR_NO_MEM, "complete or free some");
    CHECK_EQUAL(made, 4194303);
    return finish();
}
