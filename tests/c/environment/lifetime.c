/* What the enquiries say before, during and after MPI. */
// ranks: singleton 3
// flags: -pthread
#include "../check.h"
#include <pthread.h>

static void check_state(int initialized, int finalized) {
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int flag, version, subversion, length;
    CHECK(!MPI_Initialized(&flag) && flag == initialized);
    CHECK(!MPI_Finalized(&flag) && flag == finalized);
    CHECK(!MPI_Get_version(&version, &subversion) && version == 5 && subversion == 0);
    CHECK(!MPI_Get_library_version(text, &length) && !strncmp(text, "Tutti", 5) && length == (int)strlen(text));
}

static void *ask_if_main(void *flag) { return MPI_Is_thread_main(flag), NULL; }

static int order;

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, the latest first, while MPI still works. */
static int on_delete(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)state;
    check_state(1, 0);
    CHECK_EQUAL((intptr_t)value, ++order);
    return MPI_Barrier(WORLD);
}

int main(void) {
    char name[MPI_MAX_PROCESSOR_NAME], host[256];
    int level, flag, length;
    pthread_t thread;
    check_state(0, 0);
    start_at(MPI_THREAD_SERIALIZED);
    check_state(1, 0);
    CHECK(!MPI_Query_thread(&level) && level == MPI_THREAD_SERIALIZED);
    CHECK(!MPI_Is_thread_main(&flag) && flag);
    pthread_create(&thread, NULL, ask_if_main, &flag);
    pthread_join(thread, NULL);
    CHECK(!flag);

    MPI_Get_processor_name(name, &length);
    gethostname(host, sizeof host);
    CHECK(!strcmp(name, host) && length == (int)strlen(host));
    double before = MPI_Wtime();
    usleep(1000);
    CHECK(MPI_Wtime() > before && MPI_Wtick() > 0);

    return_errors();
    CHECK_CLASS(MPI_Init(NULL, NULL), MPI_ERR_OTHER);
    for (intptr_t turn = 3; turn > 0; turn--) {
        int key;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
        MPI_Comm_set_attr(turn == 3 ? WORLD : MPI_COMM_SELF, key, (void *)turn);
        MPI_Comm_free_keyval(&key);
    }
    CHECK(!finish() && order == 3);
    check_state(1, 1);
    return 0;
}
