// settings: TUTTI_GPU_KEEP_MAPPINGS=false
#include "gpu.h"
#include <pthread.h>

enum { BYTES = 3 << 20 };
#define IGNORE MPI_STATUS_IGNORE

static void exchange(Twin out, Twin in, int bytes, int peer, MPI_Comm comm, const char *what) {
    scramble(out), scramble(in);
    ON_BOTH MPI_Sendrecv(IN(out), bytes, MPI_BYTE, peer, 0, IN(in), bytes, MPI_BYTE, peer, 0, comm, IGNORE);
    COMPARE(in, "%s of %d bytes", what, bytes);
}

static void modes(Twin out, Twin in, int bytes) {
    MPI_Request requests[2];
    exchange(out, in, bytes, rank, WORLD, "a message to oneself");
    ON_BOTH {
        MPI_Issend(IN(out) + 1, bytes, MPI_BYTE, !rank, 0, WORLD, requests);
        MPI_Message message;
        MPI_Mprobe(MPI_ANY_SOURCE, 0, WORLD, &message, IGNORE), MPI_Mrecv(IN(in), bytes, MPI_BYTE, &message, IGNORE);
        MPI_Wait(requests, IGNORE);
        MPI_Bsend(IN(in), bytes, MPI_BYTE, !rank, 1, WORLD),
            MPI_Recv(IN(in) + 2, bytes, MPI_BYTE, !rank, 1, WORLD, IGNORE);
        MPI_Sendrecv_replace(IN(in), bytes, MPI_BYTE, !rank, 2, !rank, 2, WORLD, IGNORE);
    }
    COMPARE(in, "send modes with %d bytes", bytes);
    ON_BOTH {
        int code =
            MPI_Sendrecv(IN(out), bytes, MPI_BYTE, !rank, 0, IN(in), bytes / 2, MPI_BYTE, !rank, 0, WORLD, IGNORE);
        CHECK_CLASS(code, MPI_ERR_TRUNCATE);
    }
    COMPARE(in, "truncating %d bytes", bytes);
    ON_BOTH {
        MPI_Psend_init(IN(out), 4, bytes / 4, MPI_BYTE, !rank, 0, WORLD, MPI_INFO_NULL, requests);
        MPI_Precv_init(IN(in) + 5, 2, bytes / 2, MPI_BYTE, !rank, 0, WORLD, MPI_INFO_NULL, requests + 1);
        MPI_Startall(2, requests), MPI_Pready(3, requests[0]), MPI_Pready_range(0, 2, requests[0]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), MPI_Request_free(requests), MPI_Request_free(requests + 1);
    }
    COMPARE(in, "partitions of %d bytes", bytes);
}

static void many_at_once(Twin out, Twin in) {
    enum { COUNT = 100, EACH = BYTES / COUNT };
    MPI_Request requests[2 * COUNT];
    ON_BOTH {
        for (int i = 0; i < COUNT; i++) MPI_Isend(IN(out) + i * EACH, EACH, MPI_BYTE, !rank, i, WORLD, requests + i);
        for (int i = 0; i < COUNT; i++)
            MPI_Irecv(IN(in) + i * EACH, EACH, MPI_BYTE, !rank, COUNT - 1 - i, WORLD, requests + COUNT + i);
        MPI_Waitall(2 * COUNT, requests, MPI_STATUSES_IGNORE);
    }
    COMPARE(in, "many at once");
}

/* Rank 0 would do the copy, but stays out of MPI until rank 1 has the message. */
static void absent_sender(Twin out, Twin in) {
    MPI_Request request;
    scramble(out);
    if (rank == 1) {
        MPI_Recv(in.host, BYTES, MPI_BYTE, 0, 0, WORLD, IGNORE),
            MPI_Recv(in.memory, BYTES, MPI_BYTE, 0, 0, WORLD, IGNORE);
        fclose(fopen("received", "w"));
        COMPARE(in, "an absent sender");
    } else {
        MPI_Send(out.host, BYTES, MPI_BYTE, 1, 0, WORLD), MPI_Isend(out.memory, BYTES, MPI_BYTE, 1, 0, WORLD, &request);
        while (unlink("received")) usleep(1000);
        MPI_Wait(&request, IGNORE);
    }
}

/* No one allocation holds the buffer, so it cannot be exported. */
static void two_allocations(Twin out, Twin in) {
    Twin more = twin(PLAIN, BYTES);
    scramble(more);
    ON_BOTH {
        MPI_Datatype type;
        MPI_Type_create_hindexed_block(2, 50000, (MPI_Aint[]){AT(IN(out)), AT(IN(more))}, MPI_BYTE, &type);
        MPI_Type_commit(&type);
        MPI_Sendrecv(MPI_BOTTOM, 1, type, !rank, 0, IN(in), 100000, MPI_BYTE, !rank, 0, WORLD, IGNORE);
        MPI_Sendrecv(IN(in) + 1, 100000, MPI_BYTE, !rank, 0, MPI_BOTTOM, 1, type, !rank, 0, WORLD, IGNORE);
        MPI_Type_free(&type);
    }
    COMPARE(more, "two allocations");
}

/* Addresses come back with other contents, and what is freed must not stay mapped in the other process. */
static void reused_addresses(void) {
    enum { LARGE = 256 << 20, ROUNDS = 24 };
    size_t before, after, total;
    MPI_Barrier(WORLD), CUDA(cuMemGetInfo_v2, AT(&before), AT(&total));
    for (int round = 0; round < ROUNDS; round++) {
        Twin both[2];
        for (int i = 0; i < 2; i++) both[i] = (Twin){malloc(20008), allocate(PLAIN, round % 3 ? LARGE : 20000), 20000};
        exchange(both[0], both[1], 20000, !rank, WORLD, "a reused address");
        for (int i = 0; i < 2; i++) free(both[i].host), CUDA(cuMemFree_v2, AT(both[i].memory));
    }
    MPI_Barrier(WORLD), CUDA(cuMemGetInfo_v2, AT(&after), AT(&total));
    CHECK(before < after + 8L * LARGE);
}

static Twin shared_out, shared_in;

/* A new thread has no current context. */
static void *converse(void *index) {
    enum { PART = BYTES / 4 };
    size_t at = AT(index) * PART;
    for (int bytes = 1; bytes <= PART; bytes *= 7)
        ON_BOTH MPI_Sendrecv(IN(shared_out) + at, bytes, MPI_BYTE, !rank, at, IN(shared_in) + at, bytes, MPI_BYTE,
                             !rank, at, WORLD, IGNORE);
    return NULL;
}

static void threads(Twin out, Twin in) {
    pthread_t threads[4];
    scramble(shared_out = out), scramble(shared_in = in);
    for (uintptr_t i = 0; i < 4; i++) pthread_create(threads + i, NULL, converse, (void *)i);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
    COMPARE(in, "threads");
}

/* A second context stands for a second device of the same process. */
static void other_contexts(Twin out) {
    void *second;
    CUDA(cuCtxCreate_v2, AT(&second), 0, device);
    Twin elsewhere = twin(PLAIN, BYTES);
    CUDA(cuCtxSetCurrent, AT(context));
    for (int peer = 0; peer < 2; peer++) exchange(out, elsewhere, BYTES, peer ^ rank, WORLD, "a second context");
    ON_BOTH MPI_Pack(IN(out) + 1, BYTES - 1, MPI_BYTE, IN(elsewhere), BYTES, &(int){0}, WORLD);
    ON_BOTH MPI_Reduce_local(IN(out), IN(elsewhere), BYTES / 4, MPI_INT, MPI_SUM);
    COMPARE(elsewhere, "packing and reducing across contexts");
    MPI_Barrier(WORLD), CUDA(cuCtxDestroy_v2, AT(second));
    CUDA(cuDevicePrimaryCtxReset_v2, device);
    CUDA(cuDevicePrimaryCtxRetain, AT(&context), device), CUDA(cuCtxSetCurrent, AT(context));
    for (int bytes = 8; bytes < BYTES; bytes *= 64)
        exchange(twin(PLAIN, BYTES), twin(PLAIN, BYTES), bytes, !rank, WORLD, "a reset");
}

int main(void) {
    start_gpu(MPI_THREAD_MULTIPLE), MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0), return_errors();
    Twin out = twin(PLAIN, BYTES), in = twin(PLAIN, BYTES);
    for (int bytes = 4; bytes < BYTES; bytes *= 8) modes(out, in, bytes);
    many_at_once(out, in), absent_sender(out, in), two_allocations(out, in), reused_addresses(), threads(out, in);
    other_contexts(out);
    return finish();
}
