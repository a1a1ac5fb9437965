/* Each misuse is an error, after which the request still works and no side hangs. */
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"

static char buffer[4 << 20];

static void disagree(int sent, int wanted, int class) {
    MPI_Request request;
    MPI_Status status;
    if (rank == 0) MPI_Psend_init(buffer, 2, sent, MPI_BYTE, 1, 1, WORLD, MPI_INFO_NULL, &request);
    else MPI_Precv_init(buffer, 2, wanted, MPI_BYTE, 0, 1, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 4; round++) {
        MPI_Start(&request);
        if (rank == 0) fill(buffer, 2 * sent, round), MPI_Pready(0, request), MPI_Pready(1, request);
        CHECK_CLASS(MPI_Wait(&request, &status), rank == 0 ? MPI_SUCCESS : class);
        if (rank == 1) CHECK_EQUAL(count_of(&status, MPI_BYTE), 2 * (sent < wanted ? sent : wanted));
        if (rank == 1) check_filled(buffer, count_of(&status, MPI_BYTE), round);
    }
    MPI_Request_free(&request);
}

int main(void) {
    MPI_Request request;
    int flag;
    start();
    return_errors();
    CHECK_CLASS(MPI_Precv_init(buffer, 2, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_INFO_NULL, &request), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Precv_init(buffer, 2, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_INFO_NULL, &request), MPI_ERR_TAG);
    if (rank == 0) {
        MPI_Psend_init(buffer, 2, 1, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
        CHECK_CLASS(MPI_Pready(0, request), MPI_ERR_REQUEST);
        MPI_Start(&request), MPI_Pready(0, request);
        CHECK_CLASS(MPI_Pready(0, request), MPI_ERR_ARG);
        CHECK_CLASS(MPI_Pready(-1, request), MPI_ERR_ARG);
        CHECK_CLASS(MPI_Pready_range(1, 2, request), MPI_ERR_ARG);
        CHECK_CLASS(MPI_Parrived(request, 0, &flag), MPI_ERR_REQUEST);
        CHECK_CLASS(MPI_Request_free(&request), MPI_ERR_REQUEST);
        CHECK_EQUAL(MPI_Pready(1, request), MPI_SUCCESS);
    } else {
        MPI_Precv_init(buffer, 2, 1, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request), MPI_Start(&request);
        CHECK_CLASS(MPI_Pready(0, request), MPI_ERR_REQUEST);
        CHECK_CLASS(MPI_Parrived(request, 2, &flag), MPI_ERR_ARG);
    }
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    MPI_Request_free(&request);
    disagree(900, 8, MPI_ERR_TRUNCATE), disagree(1 << 20, 1000, MPI_ERR_TRUNCATE);
    disagree(8, 9, MPI_ERR_COUNT), disagree(1 << 20, 2 << 20, MPI_ERR_COUNT);
    return finish();
}
