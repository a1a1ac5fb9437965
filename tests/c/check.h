/* What the C tests share. Every .c file under this folder is a test, built for both ABIs and run in an empty
 * folder. It passes if the job's status is 0. Comments at its top, all optional, say how to run it:
 *
 *   // ranks: singleton 1 4          one run for each (default 2); a singleton runs without mpiexec
 *   // settings: TUTTI_A=0 TUTTI_B=1 all those runs again with these variables; may be repeated
 *   // status: 42                    the status to expect, or "failure" for any but 0
 *   // prints: some text             must be in the job's output or errors; may be repeated
 *   // seconds: 120                  the limit for one run (default 60)
 *   // flags: -O2                    for the compiler
 *   // abi: mpich                    only this ABI, mpich or standard
 *   // memcheck: never               left out when TEST_MEMCHECK=1 runs the tests under Valgrind
 *
 * `cargo test -p tutti-tests --test c launch::abort` runs launch/abort.c alone.
 */
#ifndef CHECK_H
#define CHECK_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* In MPI_COMM_WORLD, after start(). */
static int rank, size;

/* Leaves without MPI's help, which might be what is broken. mpiexec then ends the other ranks. */
#define FAIL(format, ...) \
    (fprintf(stderr, "%s:%d: rank %d: " format "\n", __FILE__, __LINE__, rank, ##__VA_ARGS__), _exit(99))

#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s does not hold", #condition))

/* For integers. */
#define CHECK_EQUAL(seen, expected) \
    do { \
        long long seen_ = (seen), expected_ = (expected); \
        if (seen_ != expected_) FAIL("%s is %lld, not %lld", #seen, seen_, expected_); \
    } while (0)

#define CHECK_TEXT(seen, expected) \
    (strcmp(seen, expected) ? FAIL("%s is \"%s\", not \"%s\"", #seen, seen, expected) : (void)0)

/* After return_errors(): the call must fail with this class. */
#define CHECK_CLASS(call, expected) \
    do { \
        int code_ = (call), class_ = MPI_SUCCESS; \
        MPI_Error_class(code_, &class_); \
        if (class_ != (expected)) FAIL("%s gave class %d, not %s", #call, class_, #expected); \
    } while (0)

static inline void start_at(int thread_level) {
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    CHECK(provided >= thread_level);
}

static inline void start(void) { start_at(MPI_THREAD_SINGLE); }

/* main ends with `return finish();`. */
static inline int finish(void) { return MPI_Finalize(); }

static inline void return_errors(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

#endif
