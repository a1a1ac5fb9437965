#include "tools.h"

enum { LONG = 1 << 20, MEDIUM = 50000 };
static MPI_T_pvar_session session;
static char data[LONG];

static MPI_T_pvar_handle variable(const char *name, int class) {
    MPI_T_pvar_handle handle;
    int index, count;
    OK(MPI_T_pvar_get_index(name, class, &index));
    OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    return handle;
}

static long long value(MPI_T_pvar_handle handle) {
    unsigned long long value;
    OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void pass(int bytes) {
    rank ? MPI_Recv(data, bytes, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE) : MPI_Send(data, bytes, MPI_CHAR, 1, 0, WORLD);
}

static void queues(void) {
    MPI_T_pvar_handle posted = variable("posted_receives", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle unexpected = variable("unexpected_messages", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Request requests[3];
    for (int i = 0; i < 3; i++) MPI_Irecv(data, 0, MPI_CHAR, 0, 1, MPI_COMM_SELF, &requests[i]);
    CHECK_EQUAL(value(posted), 3);
    for (int i = 0; i < 3; i++) MPI_Send(data, 0, MPI_CHAR, 0, 1, MPI_COMM_SELF);
    MPI_Waitall(3, requests, (MPI_Status[3]){0});
    CHECK_EQUAL(value(posted), 0);
    MPI_Send(data, 8, MPI_CHAR, 0, 2, MPI_COMM_SELF), overtake(MPI_COMM_SELF, 0);
    CHECK(value(unexpected) >= 1);
    MPI_Recv(data, 8, MPI_CHAR, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_EQUAL(MPI_T_pvar_start(session, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQUAL(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);
}

static void protocols(void) {
    const char *names[] = {"pipelined_bytes", "rendezvous_bytes", "written_bytes", "pulled_bytes"};
    MPI_T_pvar_handle totals[4];
    unsigned long long sum = 0, part, preset = 7;
    for (int i = 0; i < 4; i++) totals[i] = variable(names[i], MPI_T_PVAR_CLASS_AGGREGATE);
    pass(LONG);
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    MPI_Barrier(WORLD), pass(LONG), pass(MEDIUM);
    OK(MPI_T_pvar_stop(session, MPI_T_PVAR_ALL_HANDLES));
    MPI_Barrier(WORLD), pass(LONG);
    for (int i = 0; i < 4; i++) MPI_T_pvar_readreset(session, totals[i], &part), sum += part, CHECK(!value(totals[i]));
    CHECK_EQUAL(sum, rank ? LONG + MEDIUM : 0);
    MPI_T_pvar_write(session, totals[0], &preset);
    CHECK_EQUAL(value(totals[0]), 7);

    MPI_T_pvar_session stale = session;
    CHECK(!MPI_T_pvar_session_free(&session) && session == MPI_T_PVAR_SESSION_NULL);
    CHECK_EQUAL(MPI_T_pvar_read(stale, totals[0], &part), MPI_T_ERR_INVALID_SESSION);
}

int main(void) {
    start_tools();
    OK(MPI_T_pvar_session_create(&session));
    start(), queues(), MPI_Barrier(WORLD), protocols(), finish();
    return MPI_T_finalize();
}
