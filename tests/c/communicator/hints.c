#include "check.h"
#include <mpix.h>

static const char *hint(MPI_Comm comm, const char *key) {
    static char value[MPI_MAX_INFO_VAL];
    int length = sizeof value, found;
    MPI_Info info;
    MPI_Comm_get_info(comm, &info);
    MPI_Info_get_string(info, key, &length, value, &found);
    MPI_Info_free(&info);
    return found ? value : "unset";
}

int main(void) {
    MPI_Comm hinted, plain;
    MPI_Info info;
    start();
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "abacus");
    MPI_Info_set(info, "unknown", "true");
    MPI_Comm_dup_with_info(WORLD, info, &hinted);
    MPI_Comm_dup(hinted, &plain);
    CHECK_TEXT(hint(hinted, "unknown"), "unset");
    CHECK_TEXT(hint(hinted, "mpi_assert_memory_alloc_kinds"), "unset");
    CHECK_TEXT(hint(plain, "mpi_assert_no_any_tag"), "false");
    CHECK_TEXT(hint(plain, "mpi_memory_alloc_kinds"), MPIX_Query_cuda_support() ? "mpi,system,cuda" : "mpi,system");

    MPI_Info_delete(info, "mpi_assert_no_any_tag");
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system");
    MPI_Comm_set_info(hinted, info);
    CHECK_TEXT(hint(hinted, "mpi_assert_no_any_tag"), "true");
    CHECK_TEXT(hint(hinted, "mpi_assert_memory_alloc_kinds"), "system");
    MPI_Info_free(&info), MPI_Comm_free(&hinted), MPI_Comm_free(&plain);

    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(plain, name, &length), CHECK_TEXT(name, "MPI_COMM_NULL");
    MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length), CHECK_TEXT(name, "MPI_DATATYPE_NULL");
    return finish();
}
