// suites: requests
/* The other modes of sending, and completing thousands of requests. */
#include "../bench.h"

enum { MOST = 4096 };
typedef int Sender(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef enum { WAITANY, WAITSOME, TESTANY, TESTSOME, TESTALL } Completion;

static void bounce_by(Sender *send, int bytes) {
    for (int from = 0; from < 2; from++)
        if (rank == from) send(leg(from), bytes, MPI_BYTE, peer, 0, WORLD);
        else MPI_Recv(leg(from), bytes, MPI_BYTE, peer, 0, WORLD, IGNORE);
    trips++;
}

static void persistent(int messages, long bytes) {
    MPI_Request requests[2][WINDOW]; /* by sender */
    long n = vary(bytes);
    for (int i = 0; i < messages; i++) {
        MPI_Send_init(a + i * n, n, MPI_BYTE, peer, i, WORLD, &requests[rank][i]);
        MPI_Recv_init(a + i * n, n, MPI_BYTE, peer, i, WORLD, &requests[peer][i]);
    }
    CASE(
        n * messages,
        for (int from = 0; from < 2; from++) {
            MPI_Startall(messages, requests[from]);
            MPI_Waitall(messages, requests[from], MPI_STATUSES_IGNORE);
        },
        "persistent%d/%ld", messages, bytes);
    for (int i = 0; i < 2 * messages; i++) MPI_Request_free(&requests[i % 2][i / 2]);
}

static void complete(Completion how, int count, MPI_Request *requests) {
    static int indices[MOST];
    for (int left = count, done = 1; left; left -= done) {
        if (how == WAITANY) MPI_Waitany(count, requests, indices, IGNORE);
        if (how == WAITSOME) MPI_Waitsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
        if (how == TESTANY) MPI_Testany(count, requests, indices, &done, IGNORE);
        if (how == TESTSOME) MPI_Testsome(count, requests, &done, indices, MPI_STATUSES_IGNORE);
        if (how == TESTALL) MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE), done *= count;
    }
}

/* Each rank in turn posts its receives, and completes them as the other's messages come. */
static void receive_many(Completion how, int count) {
    static MPI_Request requests[MOST];
    for (int from = 0; from < 2; from++) {
        for (int i = 0; i < count && rank != from; i++) MPI_Irecv(b + 8 * i, 8, MPI_BYTE, peer, i, WORLD, requests + i);
        MPI_Barrier(WORLD);
        for (int i = 0; i < count && rank == from; i++) MPI_Send(a + 8 * i, 8, MPI_BYTE, peer, i, WORLD);
        if (rank != from) complete(how, count, requests);
    }
}

static void bounce_among(int count, MPI_Request *requests) {
    for (int from = 0, index; from < 2; from++)
        if (rank == from) MPI_Send(a, 8, MPI_BYTE, peer, 0, WORLD);
        else {
            MPI_Irecv(b, 8, MPI_BYTE, peer, 0, WORLD, requests + count - 1);
            MPI_Waitany(count, requests, &index, IGNORE);
        }
}

/* A server with many idle receives, of which only the last is ever answered. */
static void serve_among(int count) {
    static MPI_Request requests[MOST];
    MPI_Comm idle;
    MPI_Comm_dup(WORLD, &idle);
    for (int i = 0; i < count - 1; i++) MPI_Irecv(NULL, 0, MPI_BYTE, peer, i, idle, requests + i);
    CASE(8, bounce_among(count, requests), "waitany-among-idle/2048");
    for (int i = 0; i < count - 1; i++) MPI_Send(NULL, 0, MPI_BYTE, peer, i, idle);
    MPI_Waitall(count - 1, requests, MPI_STATUSES_IGNORE), MPI_Comm_free(&idle);
}

static void requests(void) {
    static char attached[1 << 20];
    static const char *const names[] = {"waitany", "waitsome", "testany", "testsome", "testall"};
    MPI_Buffer_attach(attached, sizeof attached);
    for (long bytes = 8; bytes <= 128 << 10; bytes *= 128) {
        long n = vary(bytes);
        CASE(n, bounce_by(MPI_Ssend, n), "ssend/%ld", bytes);
        CASE(n, bounce_by(MPI_Bsend, n), "bsend/%ld", bytes);
        CASE(n, MPI_Sendrecv_replace(a, n, MPI_BYTE, peer, 0, peer, 0, WORLD, IGNORE), "sendrecv-replace/%ld", bytes);
        persistent(1, bytes), persistent(WINDOW, bytes);
    }
    MPI_Buffer_detach(&(void *){0}, &(int){0});
    int count = vary(2048);
    for (Completion how = WAITANY; how <= TESTALL; how++)
        CASE(8 * count, receive_many(how, count), "%s/2048", names[how]);
    serve_among(count);
}

GROUP(requests, .name = "requests", .ranks = 2, .brisk = 1)
