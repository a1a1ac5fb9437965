/* Jobs with known calls and traffic, for the tests of --profile, --trace and --report. The argument picks one. */
#include "check.h"
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

static char out[1 << 20], in[1 << 20];

static int after(void) { return (rank + 1) % size; }
static int before(void) { return (rank + size - 1) % size; }

static MPI_Comm named(const char *name) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Barrier(comm);
    MPI_Comm_set_name(comm, name);
    return comm;
}

/* Rank r sends the next one 8 messages of 1000 (r + 1) bytes, each in another way, and 64 bytes in partitions. */
static void messages(void) {
    MPI_Comm comm = named("<script>alert(\"'&\")</script>\033[2J");
    int bytes = 1000 * (rank + 1), is_done = 0;
    MPI_Request sends[6], receive, parts[2];
    MPI_Message message;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Isend(out, bytes, MPI_BYTE, after(), 0, comm, &sends[0]);
    MPI_Issend(out, bytes, MPI_BYTE, after(), 0, comm, &sends[1]);
    MPI_Ibsend(out, bytes, MPI_BYTE, after(), 0, comm, &sends[2]);
    MPI_Isend(out, bytes / 4, MPI_INT, after(), 0, comm, &sends[3]);
    MPI_Send_init(out, bytes, MPI_BYTE, after(), 0, comm, &sends[4]);
    MPI_Start(&sends[4]);
    MPI_Isend_c(out, bytes, MPI_BYTE, after(), 0, comm, &sends[5]);
    MPI_Send(out, bytes, MPI_BYTE, MPI_PROC_NULL, 0, comm);
    for (int turn = 0; turn < 3; turn++) MPI_Recv(in, sizeof in, MPI_BYTE, before(), 0, comm, MPI_STATUS_IGNORE);
    MPI_Recv(in, sizeof in / 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    MPI_Mprobe(before(), 0, comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, sizeof in, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    MPI_Irecv(in, sizeof in, MPI_BYTE, before(), 0, comm, &receive);
    while (!is_done) MPI_Test(&receive, &is_done, MPI_STATUS_IGNORE);
    MPI_Waitall(6, sends, MPI_STATUSES_IGNORE);
    for (int tag = 1; tag < 3; tag++)
        MPI_Sendrecv(out, bytes, MPI_BYTE, after(), tag, in, sizeof in, MPI_BYTE, before(), tag, comm,
                     MPI_STATUS_IGNORE);
    MPI_Psend_init(out, 1, 64, MPI_BYTE, after(), 0, comm, MPI_INFO_NULL, &parts[0]);
    MPI_Precv_init(in, 1, 64, MPI_BYTE, before(), 0, comm, MPI_INFO_NULL, &parts[1]);
    MPI_Startall(2, parts);
    MPI_Pready(0, parts[0]);
    MPI_Waitall(2, parts, MPI_STATUSES_IGNORE);
    MPI_Comm_free(&comm);
}

/* Enough calls that the algorithms change midway. The ranks of the communicator run backwards. */
static void collectives(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_split(WORLD, 0, -rank, &comm);
    for (int round = 0; round < 50; round++) {
        MPI_Alltoall(out, 1, MPI_BYTE, in, 1, MPI_BYTE, comm);
        MPI_Ibcast(in, 100, MPI_BYTE, 0, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Gather(out, 10000, MPI_BYTE, in, 10000, MPI_BYTE, 1, comm);
        MPI_Allreduce(out, in, 2, MPI_INT, MPI_SUM, comm);
    }
}

/* Rank 0 puts 300 bytes to rank 1, and gets 500 from it. All write 40 to a file. */
static void accesses(void) {
    MPI_Win window;
    MPI_File file;
    MPI_Win_create(in, sizeof in, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_set_name(window, "field");
    MPI_Win_fence(0, window);
    if (rank == 0) MPI_Put(out, 75, MPI_INT, 1, 0, 75, MPI_INT, window);
    if (rank == 0) MPI_Get(out + 1000, 500, MPI_BYTE, 1, 1000, 500, MPI_BYTE, window);
    MPI_Put(out, 75, MPI_INT, MPI_PROC_NULL, 0, 75, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 40 * rank, out, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static pthread_barrier_t together;

static void *exchange(void *tag) {
    for (int round = 0; round < 10; round++)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, after(), (int)(intptr_t)tag, NULL, 0, MPI_BYTE, before(), (int)(intptr_t)tag,
                     WORLD, MPI_STATUS_IGNORE);
    pthread_barrier_wait(&together);
    return NULL;
}

/* Five generations of three threads. */
static void threads(void) {
    pthread_barrier_init(&together, NULL, 3);
    for (int generation = 0; generation < 5; generation++) {
        pthread_t three[3];
        for (intptr_t tag = 0; tag < 3; tag++) pthread_create(&three[tag], NULL, exchange, (void *)tag);
        for (int tag = 0; tag < 3; tag++) pthread_join(three[tag], NULL);
    }
}

/* Rank 0 sends 777 bytes to the second of two spawned ranks. */
static void spawn(char **arguments) {
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        MPI_Comm_spawn(arguments[0], arguments + 1, 2, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
        if (rank == 0) MPI_Send(out, 777, MPI_BYTE, 1, 0, other);
    } else if (rank == 1) {
        MPI_Recv(in, 777, MPI_BYTE, 0, 0, other, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&other);
}

/* Rank 0 hears from all the others, which then wait for ever, and ends as `way` says. */
static void end_badly(const char *way) {
    if (rank > 0) MPI_Sendrecv(out, 5, MPI_BYTE, 0, 0, in, 1, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    for (int other = 1; other < size; other++) MPI_Recv(in, 5, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
    if (!strcmp(way, "abort")) MPI_Abort(WORLD, 7);
    if (!strcmp(way, "exit")) exit(8);
    if (!strcmp(way, "crash")) raise(SIGSEGV);
    if (!strcmp(way, "interrupt")) kill(getppid(), SIGINT);
    if (!strcmp(way, "kill")) raise(SIGKILL);
    pause();
}

static void forks(void) {
    int status;
    MPI_Barrier(WORLD);
    if (fork() == 0) raise(SIGTERM);
    wait(&status);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    if (fork() == 0) exit(0);
    wait(&status);
    CHECK(WIFEXITED(status) && signal(SIGHUP, SIG_DFL) == SIG_IGN);
}

static void finish_late(void) {
    MPI_Barrier(WORLD);
    finish();
}

int main(int count, char **arguments) {
    const char *job = arguments[1];
    signal(SIGHUP, SIG_IGN);
    start_at(strcmp(job, "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE);
    if (!strcmp(job, "messages")) messages();
    if (!strcmp(job, "collectives")) collectives();
    if (!strcmp(job, "accesses")) accesses();
    if (!strcmp(job, "threads")) threads();
    if (!strcmp(job, "spawn")) spawn(arguments);
    if (!strcmp(job, "end")) end_badly(arguments[count - 1]);
    if (strcmp(job, "forks")) return finish();
    forks();
    return atexit(finish_late);
}
