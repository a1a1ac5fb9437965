/* Programs compiled against other libraries hold these sizes, offsets and values. */
// ranks: singleton
#include "../check.h"
#include <stddef.h>

#ifdef MPI_ABI_VERSION
#define BY_ABI(mpich, standard) (standard)
#else
#define BY_ABI(mpich, standard) (mpich)
#endif
#define IS(value, mpich, standard) CHECK_EQUAL((intptr_t)(value), BY_ABI(mpich, standard))

int main(void) {
    IS(sizeof(MPI_Comm), 4, 8);
    IS(sizeof(MPI_Request), 4, 8);
    IS(sizeof(MPI_File), 8, 8);
    IS(sizeof(MPI_Aint) + sizeof(MPI_Count) + sizeof(MPI_Offset), 24, 24);
    IS(sizeof(MPI_Status), 20, 32);
    IS(_Alignof(MPI_Status), 4, 4);
    IS(offsetof(MPI_Status, MPI_SOURCE), 8, 0);
    IS(offsetof(MPI_Status, MPI_TAG), 12, 4);
    IS(offsetof(MPI_Status, MPI_ERROR), 16, 8);
    IS(MPI_COMM_WORLD, 0x44000000, 0x101);
    IS(MPI_DOUBLE, 0x4c00080b, 0x214);
    IS(MPI_DOUBLE_INT, (int)0x8c000001, 0x229);
    IS(MPI_SUM, 0x58000003, 0x21);
    IS(MPI_REQUEST_NULL, 0x2c000000, 0x180);
    IS(MPI_FILE_NULL, 0, 0x118);
    IS(MPI_ANY_SOURCE, -2, -1);
    IS(MPI_ANY_TAG, -1, -2);
    IS(MPI_PROC_NULL, -1, -3);
    IS(MPI_ROOT, -3, -4);
    IS(MPI_IN_PLACE, -1, 1);
    IS(MPI_STATUS_IGNORE, 1, 0);
    IS(MPI_ERR_TRUNCATE, 14, 15);
    IS(MPI_THREAD_MULTIPLE, 3, 4096);
    CHECK(MPI_UNWEIGHTED && MPI_WEIGHTS_EMPTY && MPI_UNWEIGHTED != MPI_WEIGHTS_EMPTY);

    int major, minor;
    MPI_Abi_get_version(&major, &minor);
    IS(major, -1, 1);
    IS(minor, -1, 0);
    return 0;
}
