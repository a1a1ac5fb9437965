// ranks: singleton 2 3
// settings: TUTTI_SINGLE_COPY=0
/* Every way of sending meets every way of receiving, before and after the receive is posted. */
#include "blob.h"

static MPIX_Interface interface;
static int next, previous;

static void pass_on(Way sent, Way received, long length, int is_expected) {
    Blob out = filled(sent, length, rank + 1), in = {.way = received};
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Count bytes;
    if (is_expected) MPIX_Irecv_object(&in, interface, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, requests), MPI_Barrier(WORLD);
    MPIX_Isend_object(&out, interface, next, 7, WORLD, requests + 1);
    if (!is_expected) {
        MPI_Probe(previous, 7, WORLD, statuses);
        MPI_Get_elements_x(statuses, MPI_BYTE, &bytes);
        CHECK_EQUAL(bytes, length);
        MPIX_Irecv_object(&in, interface, previous, 7, WORLD, requests);
    }
    MPI_Waitall(2, requests, statuses);
    MPI_Get_elements_x(statuses, MPI_BYTE, &bytes);
    CHECK(bytes == length && statuses[0].MPI_SOURCE == previous && statuses[0].MPI_TAG == 7);
    CHECK(in.prepared == 1 && in.finished == 1);
    verify(&in, length, previous + 1), release(&out);
}

static void take_ordinary_message(Way way, long length, int is_expected) {
    unsigned char *bytes = malloc(length + 1);
    for (long at = 0; at < length; at++) bytes[at] = at % 251;
    Blob in = {.way = way};
    MPI_Request requests[2];
    if (is_expected) MPIX_Irecv_object(&in, interface, previous, 0, WORLD, requests), MPI_Barrier(WORLD);
    MPI_Isend(bytes, length, MPI_BYTE, next, 0, WORLD, requests + 1);
    if (!is_expected) MPI_Probe(previous, 0, WORLD, MPI_STATUS_IGNORE);
    if (!is_expected) MPIX_Irecv_object(&in, interface, previous, 0, WORLD, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    verify(&in, length, 0), free(bytes);
}

/* One message for each object, and receives of both kinds match in the order of posting. */
static void keep_order(void) {
    enum { ROUNDS = 100 };
    Blob out[ROUNDS], in[ROUNDS];
    int numbers[ROUNDS], seen[ROUNDS], more;
    MPI_Request requests[4 * ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        in[i] = (Blob){.way = i % WAYS};
        MPIX_Irecv_object(in + i, interface, previous, MPI_ANY_TAG, WORLD, requests + 4 * i);
        MPI_Irecv(seen + i, 1, MPI_INT, previous, MPI_ANY_TAG, WORLD, requests + 4 * i + 1);
    }
    for (int i = 0; i < ROUNDS; i++) {
        out[i] = filled(i / WAYS % WAYS, 200 * i, i), numbers[i] = i;
        MPIX_Isend_object(out + i, interface, next, 0, WORLD, requests + 4 * i + 2);
        MPI_Isend(numbers + i, 1, MPI_INT, next, 0, WORLD, requests + 4 * i + 3);
    }
    MPI_Waitall(4 * ROUNDS, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < ROUNDS; i++) CHECK(seen[i] == i), verify(in + i, 200 * i, i), release(out + i);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &more, MPI_STATUS_IGNORE);
    CHECK(!more);
    MPI_Barrier(WORLD);
}

static void receive_nothing(void) {
    Blob in = {0};
    MPI_Request request;
    MPI_Status status;
    int cancelled;
    MPIX_Irecv_object(&in, interface, MPI_ANY_SOURCE, 99, WORLD, &request);
    MPI_Cancel(&request), MPI_Wait(&request, &status), MPI_Test_cancelled(&status, &cancelled);
    MPIX_Send_object(&in, interface, MPI_PROC_NULL, 0, WORLD);
    MPIX_Recv_object(&in, interface, MPI_PROC_NULL, 0, WORLD, &status);
    CHECK(cancelled && status.MPI_SOURCE == MPI_PROC_NULL && !in.prepared);
}

static void free_in_flight(void) {
    Blob out = filled(BY_PIECES, 100000, 5), in = {.way = BY_PIECES};
    MPI_Request requests[2];
    MPIX_Isend_object(&out, interface, next, 0, WORLD, requests);
    MPIX_Irecv_object(&in, interface, previous, 0, WORLD, requests + 1);
    MPIX_Interface_free(&interface);
    CHECK(interface == MPIX_INTERFACE_NULL && destroyed == 0);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_EQUAL(destroyed, 1);
    verify(&in, 100000, 5), release(&out);
}

int main(void) {
    start();
    interface = blob_interface(), next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int i = 0; i < LENGTH(LENGTHS); i++)
        for (int is_expected = 0; is_expected < 2; is_expected++)
            for (Way received = 0; received < WAYS; received++) {
                for (Way sent = 0; sent < WAYS; sent++) pass_on(sent, received, LENGTHS[i], is_expected);
                take_ordinary_message(received, LENGTHS[i], is_expected);
            }
    keep_order(), receive_nothing(), free_in_flight();
    return finish();
}
