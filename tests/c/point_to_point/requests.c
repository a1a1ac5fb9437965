/* Any, some and all; persistent and generalised requests; stale and misused handles. */
// ranks: singleton
#include "../pattern.h"

static int freed;
static int query(void *state, MPI_Status *status) { return status->MPI_TAG = *(int *)state, MPI_SUCCESS; }
static int release(void *state) { return freed += state != NULL, MPI_SUCCESS; }
static int cancel(void *state, int complete) { return *(int *)state = -1 - complete, MPI_SUCCESS; }

static void generalised(void) {
    int state = 42, flag;
    MPI_Request request, copy;
    MPI_Status status;
    MPI_Grequest_start(query, release, cancel, &state, &request), MPI_Test(&request, &flag, &status);
    CHECK(!flag);
    MPI_Grequest_complete(request), MPI_Request_get_status(request, &flag, &status);
    CHECK(flag && status.MPI_TAG == 42 && freed == 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(request == MPI_REQUEST_NULL && freed == 1);
    MPI_Grequest_start(query, release, cancel, &state, &request), MPI_Cancel(&request);
    copy = request, MPI_Request_free(&request);
    CHECK(state == -1 && freed == 1);
    MPI_Grequest_complete(copy);
    CHECK_EQUAL(freed, 2);
}

int main(void) {
    int values[3], indices[3], index, count, flag;
    MPI_Request requests[3], stale;
    MPI_Status statuses[3];
    start();
    return_errors();
    MPI_Recv_init(&values[0], 1, MPI_INT, 0, 0, WORLD, &requests[0]);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&requests[0]);
        CHECK_CLASS(MPI_Start(&requests[0]), MPI_ERR_REQUEST);
        for (int i = 1; i < 3; i++) MPI_Irecv(&values[i], 1, MPI_INT, 0, i, WORLD, &requests[i]);
        MPI_Send(&round, 1, MPI_INT, 0, 2, WORLD), MPI_Testall(3, requests, &flag, statuses);
        CHECK(!flag && requests[2] != MPI_REQUEST_NULL);
        stale = requests[2], MPI_Waitany(3, requests, &index, statuses);
        CHECK(index == 2 && values[2] == round && requests[2] == MPI_REQUEST_NULL);
        CHECK_CLASS(MPI_Wait(&stale, statuses), MPI_ERR_REQUEST);
        MPI_Ssend(&round, 1, MPI_INT, 0, 1, WORLD), MPI_Ssend(&round, 1, MPI_INT, 0, 0, WORLD);
        MPI_Request_get_status_some(3, requests, &count, indices, statuses);
        CHECK(count == 2 && requests[1] != MPI_REQUEST_NULL);
        MPI_Waitsome(3, requests, &count, indices, statuses);
        CHECK(count == 2 && indices[1] == 1 && statuses[1].MPI_TAG == 1 && requests[0] != MPI_REQUEST_NULL);
        MPI_Testany(3, requests, &index, &flag, statuses), MPI_Testsome(3, requests, &count, indices, statuses);
        CHECK(flag && index == MPI_UNDEFINED && count == MPI_UNDEFINED);
    }
    stale = requests[0], MPI_Request_free(&requests[0]);
    CHECK_CLASS(MPI_Start(&stale), MPI_ERR_REQUEST);
    memset(&stale, 0x7a, sizeof stale);
    CHECK_CLASS(MPI_Wait(&stale, statuses), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Free_mem(values), MPI_ERR_BASE);
    generalised();
    return finish();
}
