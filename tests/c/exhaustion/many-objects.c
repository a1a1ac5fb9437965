// memcheck: never
// ranks: 1
// abi: mpich
/* Objects and requests are made until memory runs out. The last is refused, and once they are freed there is room. */
#include "limits.h"

enum { MOST = 4 << 20 };

#define UNTIL_REFUSED(Handle, make, destroy) \
    do { \
        __typeof__(Handle) *first = memory, *next = first; \
        int code; \
        leave_memory(5 * MIB); \
        while ((code = (make)) == MPI_SUCCESS) next++; \
        CHECK_NO_MEMORY(code); \
        CHECK(next - first > 100); \
        while (next-- > first) CHECK_CLASS(destroy, MPI_SUCCESS); \
        next = first; \
        CHECK_CLASS(make, MPI_SUCCESS); \
        CHECK_CLASS(destroy, MPI_SUCCESS); \
    } while (0)

static int withdraw(MPI_Request *request) { return MPI_Cancel(request), MPI_Wait(request, MPI_STATUS_IGNORE); }

/* The program itself takes every byte. */
static void with_nothing_left(void) {
    void **taken = NULL, **block;
    int code, class;
    leave_memory(MIB);
    for (size_t bytes = MIB; bytes >= sizeof block; bytes /= 2)
        while ((block = malloc(bytes))) *block = taken, taken = block;
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    while ((code = MPI_Add_error_class(&class)) == MPI_SUCCESS) {
    }
    CHECK_NO_MEMORY(code);
    check_still_works();
    while ((block = taken)) taken = *block, free(block);
}

int main(void) {
    void *memory = zeros(MOST * sizeof(void *));
    MPI_Group world;
    start(), return_errors();
    MPI_Comm_group(WORLD, &world);
    with_nothing_left();
    UNTIL_REFUSED(MPI_Comm, MPI_Comm_dup(WORLD, next), MPI_Comm_free(next));
    UNTIL_REFUSED(MPI_Datatype, MPI_Type_vector(2, 1, 2, MPI_INT, next), MPI_Type_free(next));
    UNTIL_REFUSED(MPI_Group, MPI_Group_incl(world, 1, &rank, next), MPI_Group_free(next));
    UNTIL_REFUSED(MPI_Info, MPI_Info_create(next), MPI_Info_free(next));
    UNTIL_REFUSED(MPI_Request, MPI_Irecv(NULL, 0, MPI_INT, 0, next - first, WORLD, next), withdraw(next));
    UNTIL_REFUSED(MPI_Request, MPI_Send_init(NULL, 0, MPI_INT, 0, 0, WORLD, next), MPI_Request_free(next));
    UNTIL_REFUSED(MPI_Request, MPI_Barrier_init(WORLD, MPI_INFO_NULL, next), MPI_Request_free(next));
    UNTIL_REFUSED(void *, MPI_Alloc_mem(100, MPI_INFO_NULL, next), MPI_Free_mem(*next));
    UNTIL_REFUSED(MPI_Win, MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, next), MPI_Win_free(next));
    check_still_works();
    return finish();
}
