/* Each kind of parameter refuses bad values with its own class. */
// ranks: 1
#include "../check.h"

static void check_handles(void) {
    MPI_Comm comm, stale;
    MPI_Group group;
    MPI_Request request;
    int value;
    MPI_Comm_dup(WORLD, &comm);
    stale = comm;
    MPI_Comm_free(&comm);
    CHECK(comm == MPI_COMM_NULL);
    CHECK_CLASS(MPI_Comm_size(comm, &value), MPI_ERR_COMM);
    for (int i = 0; i < 1000; i++) {
        MPI_Comm_dup(WORLD, &comm);
        CHECK_CLASS(MPI_Comm_size(stale, &value), MPI_ERR_COMM);
        MPI_Comm_free(&comm);
    }
    MPI_Comm_group(WORLD, &group);
    CHECK_CLASS(MPI_Comm_size((MPI_Comm)group, &value), MPI_ERR_COMM);
    MPI_Group_free(&group);
    comm = WORLD;
    CHECK_CLASS(MPI_Comm_free(&comm), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_free(NULL), MPI_ERR_ARG);

    for (int byte = 0; byte < 256; byte++) {
        MPI_Datatype type;
        MPI_Info info;
        MPI_Op op;
        memset(&comm, byte, sizeof comm), memset(&type, byte, sizeof type), memset(&info, byte, sizeof info);
        memset(&op, byte, sizeof op), memset(&request, byte, sizeof request);
        CHECK_CLASS(MPI_Comm_size(comm, &value), MPI_ERR_COMM);
        CHECK_CLASS(MPI_Type_size(type, &value), MPI_ERR_TYPE);
        CHECK_CLASS(MPI_Info_get_nkeys(info, &value), MPI_ERR_INFO);
        CHECK_CLASS(MPI_Op_commutative(op, &value), MPI_ERR_OP);
        CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    }
}

static void check_messages(void) {
    MPI_Datatype uncommitted;
    int data[2] = {0};
    MPI_Type_contiguous(2, MPI_INT, &uncommitted);
    CHECK_CLASS(MPI_Send(data, 1, uncommitted, MPI_PROC_NULL, 0, WORLD), MPI_ERR_TYPE);
    MPI_Type_free(&uncommitted);
    CHECK_CLASS(MPI_Send(data, 1, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, WORLD), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_DATATYPE_NULL, MPI_PROC_NULL, 0, WORLD), MPI_SUCCESS);
    CHECK_CLASS(MPI_Send(data, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send_c(data, INT64_MAX, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    CHECK_CLASS(MPI_Send(data, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    CHECK_CLASS(MPI_Recv(data, 1, MPI_INT, MPI_ROOT, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Irecv(data, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Bcast(data, 1, MPI_INT, MPI_PROC_NULL, WORLD), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Waitall(-1, NULL, MPI_STATUSES_IGNORE), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Waitall(1, NULL, MPI_STATUSES_IGNORE), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Waitall(0, NULL, NULL), MPI_SUCCESS);
}

int main(void) {
    start();
    return_errors();
    check_handles();
    check_messages();
    return finish();
}
