/* Which handler gets an error, and how long a user's handler lives. */
// ranks: 1
#include "../check.h"

static MPI_Comm seen_comm;
static int seen_code, calls;

static void on_comm_error(MPI_Comm *comm, int *code, ...) { seen_comm = *comm, seen_code = *code, calls++; }
static void on_session_error(MPI_Session *session, int *code, ...) { (void)session, seen_code = *code, calls++; }

#define RAISES_ON(call, comm) \
    do { \
        calls = 0; \
        int code = (call); \
        CHECK(code && calls == 1 && seen_code == code && seen_comm == (comm)); \
    } while (0)

static void check_sessions(MPI_Errhandler for_comms) {
    MPI_Errhandler handler;
    MPI_Session session;
    MPI_Group group;
    MPI_Session_create_errhandler(on_session_error, &handler);
    RAISES_ON(MPI_Comm_set_errhandler(WORLD, handler), WORLD);
    MPI_Session_init(MPI_INFO_NULL, handler, &session);
    MPI_Errhandler_free(&handler);
    calls = 0;
    CHECK(MPI_Group_from_session_pset(session, "none", &group) == seen_code && calls == 1);
    CHECK_CLASS(MPI_Session_set_errhandler(session, for_comms), MPI_ERR_ERRHANDLER);
    MPI_Session_finalize(&session);
}

/* Until it has a handler of its own, a window returns errors if MPI_COMM_WORLD does. */
static void check_windows(void) {
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    CHECK_CLASS(MPI_Win_set_attr(window, MPI_KEYVAL_INVALID, NULL), MPI_ERR_KEYVAL);
    MPI_Win_free(&window);
}

int main(void) {
    MPI_Errhandler handler, original, got;
    MPI_Comm child;
    start();
    CHECK(!MPI_Comm_get_errhandler(WORLD, &got) && got == MPI_ERRORS_ARE_FATAL);
    CHECK(!MPI_Errhandler_free(&got) && got == MPI_ERRHANDLER_NULL);

    MPI_Comm_create_errhandler(on_comm_error, &handler);
    original = handler;
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_dup(WORLD, &child);
    RAISES_ON(MPI_Comm_size(child, NULL), child);
    calls = 0;
    CHECK(!MPI_Comm_call_errhandler(child, MPI_ERR_TAG) && calls == 1 && seen_code == MPI_ERR_TAG);

    /* An error with no object goes to MPI_COMM_SELF, once that has a handler. */
    RAISES_ON(MPI_Info_create(NULL), WORLD);
    MPI_Comm_get_errhandler(child, &got);
    CHECK(got == original);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, got);
    RAISES_ON(MPI_Info_create(NULL), MPI_COMM_SELF);
    RAISES_ON(MPI_Barrier(MPI_COMM_NULL), MPI_COMM_SELF);
    check_sessions(got);
    MPI_Errhandler_free(&got);

    /* Freeing a handle once too often takes nothing from the communicators. */
    got = original;
    RAISES_ON(MPI_Errhandler_free(&got), MPI_COMM_SELF);
    return_errors();
    RAISES_ON(MPI_Comm_size(child, NULL), child);
    MPI_Comm_free(&child);
    CHECK_CLASS(MPI_Comm_set_errhandler(WORLD, original), MPI_ERR_ERRHANDLER);
    check_windows();
    return finish();
}
