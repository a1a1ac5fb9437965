/* Options, the outermost steps, and what a failure says. */
#include "soak.h"
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>

static const char USAGE[] = "usage: soak [--seed N] [--from STEP] [--steps N] [--seconds N] [--patience SECONDS] "
                            "[--omit CHAPTER,...]\n";

bool has_threads;
const char *omitted = "";
char *program, **program_options;
_Thread_local char trail[2048];

static unsigned long seed = 1, step;
static int world_rank;
static MPI_Errhandler communicator_handler, window_handler, file_handler;

void note(const char *format, ...) {
    va_list arguments;
    size_t used = strlen(trail);
    if (used + 2 >= sizeof trail) return;
    trail[used++] = ' ';
    va_start(arguments, format);
    vsnprintf(trail + used, sizeof trail - used, format, arguments);
    va_end(arguments);
}

static void report(const char *what) {
    dprintf(2, "soak: seed %lu, step %lu, rank %d: %s\n   %s\n", seed, step, world_rank, what, trail);
}

void fail(const char *format, ...) {
    char what[MPI_MAX_ERROR_STRING + 200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    report(what);
    _exit(99);
}

static void on_signal(int number) {
    report(number == SIGALRM ? "the step does not end" : strsignal(number));
    /* The other ranks of a hung job get time to say where they are. */
    if (number == SIGALRM) sleep(2);
    raise(number);
}

static void fail_with(int code) {
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &(int){0});
    fail("%s", text);
}

static void on_communicator_error(MPI_Comm *comm, int *code, ...) { fail_with(*code); }
static void on_window_error(MPI_Win *window, int *code, ...) { fail_with(*code); }
static void on_file_error(MPI_File *file, int *code, ...) { fail_with(*code); }

void watch_communicator(MPI_Comm comm) { MPI_Comm_set_errhandler(comm, communicator_handler); }
void watch_window(MPI_Win window) { MPI_Win_set_errhandler(window, window_handler); }

static void set_up(void) {
    int provided, signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGABRT};
    has_threads = seed % 2;
    MPI_Init_thread(NULL, NULL, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    for (int index = 0; index < LENGTH(signals); index++)
        sigaction(signals[index], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESETHAND}, NULL);
    MPI_Comm_create_errhandler(on_communicator_error, &communicator_handler);
    MPI_Win_create_errhandler(on_window_error, &window_handler);
    MPI_File_create_errhandler(on_file_error, &file_handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, file_handler);
    watch_communicator(MPI_COMM_SELF);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    make_units(), make_operations();
}

static int tear_down(void) {
    free_units(), free_operations();
    MPI_Errhandler_free(&communicator_handler), MPI_Errhandler_free(&window_handler),
        MPI_Errhandler_free(&file_handler);
    return MPI_Finalize();
}

int main(int count, char **arguments) {
    static const struct option options[] = {
        {"seed", 1, 0, 's'},     {"from", 1, 0, 'f'}, {"steps", 1, 0, 'n'},      {"seconds", 1, 0, 't'},
        {"patience", 1, 0, 'p'}, {"omit", 1, 0, 'o'}, {"child-seed", 1, 0, 'c'}, {0}};
    unsigned long steps = 0, seconds = 0, patience = 120, child_seed = 0;
    program = arguments[0], program_options = arguments + 1;
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (option == '?') return fputs(USAGE, stderr), 2;
        unsigned long number = strtoul(optarg, NULL, 10);
        if (option == 's') seed = number;
        if (option == 'f') step = number;
        if (option == 'n') steps = number;
        if (option == 't') seconds = number;
        if (option == 'p') patience = number;
        if (option == 'o') omitted = optarg;
        if (option == 'c') child_seed = number;
    }
    if (!steps) steps = seconds ? -1 : 100;
    set_up();
    MPI_Comm parents;
    MPI_Comm_get_parent(&parents);
    if (parents != MPI_COMM_NULL) return alarm(patience), serve_parents(parents, child_seed), tear_down();

    Team world = team_of(MPI_COMM_WORLD, &(Team){0}, false);
    /* Spawned processes and repeated edges need room too. */
    CHECK(world.size <= MOST_RANKS / 2);
    double began = MPI_Wtime();
    for (int is_late = false; steps-- && !is_late; step++) {
        alarm(patience);
        take_step(&world, mix(seed, step));
        if (!seconds || step % 8) continue;
        is_late = MPI_Wtime() - began > seconds;
        MPI_Bcast(&is_late, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) printf("soak: seed %lu on %d ranks is right up to step %lu\n", seed, world.size, step);
    return tear_down();
}
