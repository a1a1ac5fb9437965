/* Handles survive a trip through an int, and statuses one through Fortran's forms. */
// ranks: singleton
#include "../check.h"

#define ROUND_TRIP(Kind, handle) CHECK(MPI_##Kind##_fromint(MPI_##Kind##_toint(handle)) == (handle))

static void check_handles(void) {
    MPI_Comm comm;
    MPI_Info info;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Info_create(&info);
    MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, comm, &request);
    ROUND_TRIP(Comm, comm);
    ROUND_TRIP(Comm, MPI_COMM_NULL);
    ROUND_TRIP(Info, info);
    ROUND_TRIP(Request, request);
    ROUND_TRIP(Type, MPI_LONG_DOUBLE_INT);
    ROUND_TRIP(File, MPI_FILE_NULL);
    ROUND_TRIP(Errhandler, MPI_ERRORS_RETURN);
#ifndef MPI_ABI_VERSION
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(comm)) == comm && MPI_Comm_c2f(comm) == comm);
    CHECK(MPI_Type_f2c(MPI_Type_c2f(MPI_DOUBLE_INT)) == MPI_DOUBLE_INT);
#endif
    MPI_Request_free(&request);
    MPI_Info_free(&info);
    MPI_Comm_free(&comm);
}

static void check_statuses(void) {
    const MPI_Count large = (5LL << 32) + 0x80000001;
    MPI_Status status = {0};
    MPI_Count count;
    int value;
    MPI_Status_set_source(&status, 3);
    MPI_Status_set_tag(&status, 4);
    MPI_Status_set_error(&status, MPI_ERR_TAG);
    MPI_Status_set_cancelled(&status, 1);
    MPI_Status_set_elements_c(&status, MPI_BYTE, large);
    CHECK(status.MPI_SOURCE == 3 && status.MPI_TAG == 4 && status.MPI_ERROR == MPI_ERR_TAG);
#ifndef MPI_ABI_VERSION
    MPI_Fint fortran[MPI_F_STATUS_SIZE];
    MPI_F08_status modern;
    MPI_Status_c2f(&status, fortran);
    MPI_Status_f2f08(fortran, &modern);
    CHECK(fortran[MPI_F_TAG] == 4 && modern.MPI_SOURCE == 3);
    memset(&status, 0, sizeof status);
    MPI_Status_f082c(&modern, &status);
#endif
    CHECK(!MPI_Status_get_source(&status, &value) && value == 3);
    CHECK(!MPI_Status_get_tag(&status, &value) && value == 4);
    CHECK(!MPI_Status_get_error(&status, &value) && value == MPI_ERR_TAG);
    CHECK(!MPI_Test_cancelled(&status, &value) && value);
    CHECK(!MPI_Get_count_c(&status, MPI_BYTE, &count) && count == large);
    CHECK_CLASS(MPI_Test_cancelled(MPI_STATUS_IGNORE, &value), MPI_ERR_ARG);
}

static void check_fortran_properties(void) {
    MPI_Info info;
    char text[8];
    int flag;
    int16_t truth = -1, falsehood = -1;
    MPI_Abi_get_fortran_info(&info);
    CHECK(info == MPI_INFO_NULL);
    MPI_Info_create(&info), MPI_Info_set(info, "mpi_integer_size", "8");
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_set(info, "mpi_integer_size", "4"), MPI_Info_set(info, "mpi_real2_supported", "false");
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_SUCCESS);
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_free(&info), MPI_Abi_get_fortran_info(&info);
    MPI_Info_get(info, "mpi_real16_supported", sizeof text - 1, text, &flag);
    CHECK(flag && !strcmp(text, "true"));
    MPI_Info_get(info, "mpi_real2_supported", sizeof text - 1, text, &flag);
    CHECK(flag && !strcmp(text, "false"));
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_booleans(2, &truth, &falsehood, &flag);
    CHECK(flag && truth == 1 && falsehood == 0);
    CHECK_CLASS(MPI_Abi_set_fortran_booleans(2, &falsehood, &truth), MPI_ERR_ABI);
    CHECK_CLASS(MPI_Abi_get_fortran_booleans(3, &truth, &falsehood, &flag), MPI_ERR_ARG);
}

int main(void) {
    start();
    return_errors();
    check_handles();
    check_statuses();
    check_fortran_properties();
    return finish();
}
