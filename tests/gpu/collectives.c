// ranks: 1 2 3 7
// settings: TUTTI_TRANSPORTS=tcp
#include "gpu.h"

enum { LONGEST = 70001, BYTES = 7 * 3 * 8 * LONGEST / 2 + 64, CALLS = 19 };

static MPI_Op subtraction;
/* For the host's calls, which would make the devices' wait longer for a census. */
static MPI_Comm reference;

static void subtract(void *in, void *inout, int *count, MPI_Datatype *type) {
    for (int i = 0; i < *count; i++) ((double *)inout)[i] = ((double *)in)[i] - ((double *)inout)[i];
}

/* Sums of these depend on their order. */
static void fill(Twin both) {
    for (size_t i = 0; i < both.bytes / 8; i++) ((double *)both.host)[i] = (int64_t)random_bits() / 3e17;
    copy(both.memory, both.host, both.bytes);
}

static void call(int which, char *in, char *out, int n, MPI_Datatype type, MPI_Comm comm) {
    int counts[size], places[size], root = size / 2;
    for (int i = 0; i < size; i++) counts[i] = i == 1 ? 0 : n - (n > 1) * i % 2, places[i] = (size - 1 - i) * n;
    MPI_Request request;
    switch (which) {
    case 0:
        MPI_Allreduce(in, out, n, type, MPI_SUM, comm);
        break;
    case 1:
        MPI_Allreduce(MPI_IN_PLACE, out, n, type, MPI_SUM, comm);
        break;
    case 2:
        MPI_Reduce(in, rank == root ? out : NULL, n, type, MPI_PROD, root, comm);
        break;
    case 3:
        MPI_Reduce(rank == root ? MPI_IN_PLACE : in, out, n, type, MPI_SUM, root, comm);
        break;
    case 4:
        MPI_Reduce_scatter_block(in, out, n, type, MPI_SUM, comm);
        break;
    case 5:
        MPI_Reduce_scatter(MPI_IN_PLACE, out, counts, type, MPI_SUM, comm);
        break;
    case 6:
        MPI_Scan(MPI_IN_PLACE, out, n, type, MPI_SUM, comm);
        break;
    case 7:
        MPI_Exscan(in, out, n, type, MPI_SUM, comm);
        break;
    case 8:
        MPI_Allreduce(in, out, n, MPI_DOUBLE, subtraction, comm);
        break;
    case 9:
        MPI_Bcast(out, n, type, root, comm);
        break;
    case 10:
        MPI_Gather(in, n, type, out, n, type, root, comm);
        break;
    case 11:
        MPI_Scatter(in, n, type, out, n, type, root, comm);
        break;
    case 12:
        MPI_Allgather(in, n, type, out, n, type, comm);
        break;
    case 13:
        MPI_Allgatherv(MPI_IN_PLACE, 0, type, out, counts, places, type, comm);
        break;
    case 14:
        MPI_Alltoall(in, n, type, out, n, type, comm);
        break;
    case 15:
        MPI_Alltoall(MPI_IN_PLACE, 0, type, out, n, type, comm);
        break;
    case 16:
        MPI_Gatherv(in, counts[rank], type, out, counts, places, type, root, comm);
        break;
    case 17:
        MPI_Iallreduce(in, out, n, type, MPI_MAX, comm, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    case 18:
        MPI_Allreduce_init(MPI_IN_PLACE, out, n, type, MPI_SUM, comm, MPI_INFO_NULL, &request);
        for (int i = 0; i < 3; i++) MPI_Start(&request), MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
    }
}

static void check_calls(Twin in, Twin out, int n, MPI_Datatype type, const char *what) {
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    in.bytes = out.bytes = size * n * extent + 8;
    fill(in);
    for (int which = 0; which < CALLS; which++) {
        fill(out);
        ON_BOTH call(which, IN(in), IN(out), n, type, side ? WORLD : reference);
        COMPARE(out, "call %d on %d items, %s", which, n, what);
    }
    COMPARE(in, "the input, %s", what);
}

/* Longer than the pieces that a device reduces at once. */
static void check_very_long(void) {
    enum { COUNT = 9000001 };
    Twin data = twin(PLAIN, 8L * COUNT);
    fill(data);
    ON_BOTH MPI_Allreduce(MPI_IN_PLACE, IN(data), COUNT, MPI_DOUBLE, MPI_SUM, side ? WORLD : reference);
    COMPARE(data, "a very long allreduce");
}

int main(void) {
    start_gpu(MPI_THREAD_SINGLE), MPI_Op_create(subtract, 0, &subtraction), MPI_Comm_dup(WORLD, &reference);
    MPI_Datatype strided;
    MPI_Type_vector(2, 1, 2, MPI_DOUBLE, &strided), MPI_Type_commit(&strided);
    const char *mixes[] = {"all plain", "kinds that cannot be exported", "some on the host"};
    for (int mix = 0; mix < LENGTH(mixes); mix++) {
        Kind kind = mix == 0 ? PLAIN : mix == 1 ? POOLED + rank % 2 : rank % 2 ? HOST : PLAIN;
        Twin in = twin(kind, BYTES), out = twin(mix == 1 && rank == 1 ? MANAGED : kind, BYTES);
        check_calls(in, out, 3, MPI_DOUBLE, mixes[mix]), check_calls(in, out, LONGEST, MPI_DOUBLE, mixes[mix]);
        check_calls(in, out, LONGEST / 2, strided, mixes[mix]);
    }
    if (size < 4) check_very_long();
    return finish();
}
