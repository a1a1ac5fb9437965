// settings: TUTTI_SINGLE_COPY=0
// settings: TUTTI_TRANSPORTS=tcp
/* Each mistake gets its class, writes nothing, and leaves the window fit for use. */
#include "windows.h"

enum { COUNT = 1000 };

static long given[COUNT + 1];
static int peer;

static void nothing(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
}

static void misuse_epochs(Window window) {
    MPI_Win win = window.win;
    MPI_Group all;
    int flag;
    MPI_Win_get_group(win, &all);
    CHECK_CLASS(MPI_Put(given, 1, MPI_LONG, peer, at(window, peer, 0), 1, MPI_LONG, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(peer, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_flush(peer, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_test(win, &flag), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock(-7, peer, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, size, 0, win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Win_fence(1, win), MPI_ERR_ASSERT);

    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    CHECK(!MPI_Accumulate(given, 0, MPI_BYTE, peer, at(window, peer, 0), 0, MPI_BYTE, MPI_SUM, win));
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Get(given, 1, MPI_LONG, rank, at(window, rank, 0), 1, MPI_LONG, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_start(all, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_free(&win), MPI_ERR_RMA_SYNC);
    MPI_Win_unlock(peer, win);
    MPI_Barrier(WORLD);

    MPI_Win_post(all, 0, win);
    CHECK_CLASS(MPI_Win_post(all, 0, win), MPI_ERR_RMA_SYNC);
    MPI_Win_test(win, &flag);
    CHECK(!flag);
    MPI_Win_start(all, 0, win), MPI_Win_complete(win);
    while (!flag) MPI_Win_test(win, &flag);
    MPI_Group_free(&all);
}

/* A target on another machine checks a dynamic window itself, and the flush reports it. */
#define CHECK_RANGE(call) \
    do { \
        int refusal = (call); \
        CHECK_CLASS(refusal ? refusal : MPI_Win_flush(peer, win), MPI_ERR_RMA_RANGE); \
    } while (0)

static void misuse_operations(Window window) {
    MPI_Aint first = at(window, peer, 0), last = at(window, peer, COUNT - 1), beyond = at(window, peer, COUNT);
    MPI_Win win = window.win;
    MPI_Datatype backwards;
    MPI_Op user;
    long old;
    MPI_Type_vector(2, 1, -1, MPI_LONG, &backwards), MPI_Type_commit(&backwards);
    MPI_Op_create(nothing, 1, &user);
    MPI_Win_lock_all(0, win);
    CHECK_RANGE(MPI_Put(given, 2, MPI_LONG, peer, last, 2, MPI_LONG, win));
    CHECK_RANGE(MPI_Put(given, COUNT + 1, MPI_LONG, peer, first, COUNT + 1, MPI_LONG, win));
    CHECK_RANGE(MPI_Put(given, 2, MPI_LONG, peer, first, 1, backwards, win));
    CHECK_RANGE(MPI_Put(given, 1, MPI_LONG, peer, INT64_MAX, 1, MPI_LONG, win));
    CHECK_RANGE(MPI_Get(&old, 1, MPI_LONG, peer, at(window, peer, -1), 1, MPI_LONG, win));
    CHECK_RANGE(MPI_Accumulate(given, COUNT, MPI_LONG, peer, last, COUNT, MPI_LONG, MPI_SUM, win));
    CHECK_RANGE(MPI_Fetch_and_op(given, &old, MPI_LONG, peer, beyond, MPI_SUM, win));
    CHECK_RANGE(MPI_Compare_and_swap(given, given, &old, MPI_LONG, peer, beyond, win));
    CHECK_CLASS(MPI_Put(given, 0, MPI_LONG, peer, beyond + 99, 0, MPI_LONG, win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Accumulate(given, 0, MPI_DOUBLE, peer, first, 0, MPI_LONG, MPI_SUM, win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Put(given, 1, MPI_LONG, MPI_PROC_NULL, beyond, 1, MPI_LONG, win), MPI_SUCCESS);
    CHECK_CLASS(MPI_Put(given, 2, MPI_LONG, peer, first, 1, MPI_LONG, win), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Get(given, 1, MPI_LONG, peer, first, 2, MPI_LONG, win), MPI_ERR_TRUNCATE);
    CHECK_CLASS(MPI_Accumulate(given, 1, MPI_LONG, peer, first, 1, MPI_LONG, user, win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(given, 1, MPI_LONG, peer, first, 1, MPI_LONG, MPI_NO_OP, win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(given, 1, MPI_DOUBLE, peer, first, 1, MPI_DOUBLE, MPI_BXOR, win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(given, 1, MPI_DOUBLE, peer, first, 1, MPI_LONG, MPI_SUM, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Compare_and_swap(given, given, &old, MPI_DOUBLE, peer, first, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Win_unlock_all(win), MPI_SUCCESS);
    MPI_Barrier(WORLD);
    for (int index = 0; index < COUNT; index++) CHECK_EQUAL(window.own[index], 0);
    if (!is_dynamic(window.kind)) CHECK_CLASS(MPI_Win_attach(win, given, 8), MPI_ERR_RMA_FLAVOR);
    MPI_Type_free(&backwards), MPI_Op_free(&user);
}

int main(void) {
    MPI_Win win;
    void *base;
    start();
    return_errors();
    peer = 1 - rank;
    memset(given, 1, sizeof given);
    FOR_EACH_KIND(kind) {
        Window window = open_window(kind, COUNT);
        MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
        misuse_epochs(window), misuse_operations(window);
        close_window(window);
    }
    /* One rank's failure leaves no other waiting. */
    CHECK_CLASS(MPI_Win_allocate(rank ? 8 : INT64_MAX, 1, MPI_INFO_NULL, WORLD, &base, &win),
                rank ? MPI_ERR_WIN : MPI_ERR_NO_MEM);
    CHECK_CLASS(MPI_Win_create(given, 8, 0, MPI_INFO_NULL, WORLD, &win), MPI_ERR_DISP);
    CHECK_CLASS(MPI_Win_create(given, -8, 1, MPI_INFO_NULL, WORLD, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_create(NULL, 8, 1, MPI_INFO_NULL, WORLD, &win), MPI_ERR_BASE);
    CHECK_CLASS(MPI_Win_fence(0, MPI_WIN_NULL), MPI_ERR_WIN);
    return finish();
}
