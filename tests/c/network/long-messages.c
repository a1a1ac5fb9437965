// abi: mpich
// settings: FI_PROVIDER=tcp
// settings: FI_PROVIDER=shm
// flags: -O2
/* Over TCP, or the given provider of libfabric, the network reads the send buffer itself. A send must not complete
 * before it has, whenever the receive is posted, whatever its layout, and even if it is too short. */
#include "fabric.h"

enum { LONGEST = 3000000, BURST = 300 };
enum Receive { EARLY, LATE, PROBED, STRIDED, SHORT, EMPTY, WAYS };

static char out[LONGEST], in[2 * LONGEST];

static void receive(int bytes, enum Receive way, int salt) {
    int taken = way == SHORT ? bytes / 2 : way == EMPTY ? 0 : bytes;
    MPI_Datatype halves;
    MPI_Request request;
    MPI_Status status;
    MPI_Type_vector(2, bytes / 2, bytes / 2 + 1, MPI_BYTE, &halves), MPI_Type_commit(&halves);
    memset(in, 0, bytes + 1);
    if (way == LATE || way == PROBED) MPI_Barrier(WORLD), usleep(2000);
    if (way == PROBED) MPI_Probe(0, 0, WORLD, &status);
    MPI_Irecv(in, way == STRIDED ? 1 : taken, way == STRIDED ? halves : MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, &request);
    if (way != LATE && way != PROBED) MPI_Barrier(WORLD);
    CHECK_CLASS(MPI_Wait(&request, &status), taken < bytes ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    if (way == STRIDED) memmove(in + bytes / 2, in + bytes / 2 + 1, bytes / 2), in[bytes] = 0;
    if (taken == bytes) CHECK_EQUAL(count_of(&status, MPI_BYTE), bytes);
    check_filled(in, taken, salt);
    CHECK(!in[taken] && status.MPI_SOURCE == 0);
    MPI_Type_free(&halves);
}

static void cancel_and_send_again(void) {
    MPI_Request request;
    MPI_Status status;
    int is_cancelled;
    if (rank == 0) {
        MPI_Isend(in, LONGEST, MPI_BYTE, 1, 1, WORLD, &request), MPI_Cancel(&request), MPI_Wait(&request, &status);
        MPI_Test_cancelled(&status, &is_cancelled), CHECK(is_cancelled);
        fill(out, LONGEST, 1), MPI_Send(out, LONGEST, MPI_BYTE, 1, 2, WORLD);
    } else {
        MPI_Recv(in, LONGEST, MPI_BYTE, 0, 2, WORLD, &status), check_filled(in, LONGEST, 1);
    }
}

/* Short messages may share packets, but none waits for its sender's next call. */
static void burst(void) {
    for (int message = 0, seen; message < BURST; message++)
        if (rank == 0) MPI_Send(&message, 1, MPI_INT, 1, 3, WORLD);
        else { MPI_Recv(&seen, 1, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE); CHECK_EQUAL(seen, message); }
    rank == 0 ? await_flag("arrived") : raise_flag("arrived");
}

int main(void) {
    int lengths[] = {40000, 131072, 131074, 524288, 524290, 1048576, 1048578, LONGEST}, salt = 0, is_tcp = !getenv("FI_PROVIDER");
    is_tcp ? (void)setenv("TUTTI_TRANSPORTS", "tcp", 1) : choose_fabric();
    start(), return_errors();
    for (int length = 0; length < LENGTH(lengths); length++)
        for (enum Receive way = 0; way < WAYS; way++, salt++) {
            if (rank == 1) receive(lengths[length], way, salt);
            if (rank == 1) continue;
            fill(out, lengths[length], salt), MPI_Barrier(WORLD);
            CHECK(!(salt % 5 ? MPI_Send : MPI_Ssend)(out, lengths[length], MPI_BYTE, 1, 0, WORLD));
            memset(out, 0, lengths[length]);
        }
    cancel_and_send_again();
    if (is_tcp) burst();
    return finish();
}
