/* What the benchmark's groups share. Each file in groups/ times some MPI operations through the standard C
 * interface. To add one, write a function full of CASE lines, register it with GROUP, and start the file with
 *
 *   // suites: name other-name
 *
 * for compare.py, which finds it there, and any other files that it needs on a `// sources:` line.
 * A suite runs on two ranks unless suites.py's SHAPES says otherwise.
 */
#ifndef BENCH_H
#define BENCH_H

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
enum { WINDOW = 64, ARENA = 96 << 20, EXPOSED = 1 << 20 };

/* Checks and times `statement`, which works on the first `span` bytes of a and b, and on `exposed`.
 * The rest is a format for the case's name. */
#define CASE(span, statement, ...) \
    do { \
        char name_[96]; \
        snprintf(name_, sizeof name_, __VA_ARGS__); \
        scramble(span); \
        { statement; } \
        print_digest(name_, span); \
        for (Timer timer_ = {.name = name_, .repeats = 1}; next_round(&timer_);) \
            for (long repeat_ = 0; repeat_ < timer_.repeats; repeat_++) { statement; } \
    } while (0)

/* GROUP(latency, .name = "latency", .ranks = 2), where the name is the file's. */
#define GROUP(function, ...) \
    __attribute__((constructor)) static void register_##function(void) { \
        static Group group = {.run = function, __VA_ARGS__}; \
        register_group(&group); \
    }

typedef struct Group {
    const char *name;
    void (*run)(void);
    int ranks;    /* how many it needs, or 0 for any number */
    int threaded; /* whether it needs MPI_THREAD_MULTIPLE */
    int brisk;    /* whether it has so many cases that their samples should be short */
    struct Group *next;
} Group;

typedef struct {
    const char *name;
    long repeats;
    int taken;
    double start, distance;
} Timer;

extern int rank, size, peer;
extern int trips; /* counts a case's round trips from 0, so that leg() takes turns */
extern unsigned seed;
extern char *a, *b;   /* ARENA bytes each */
extern char *exposed; /* null, or EXPOSED bytes of a window */

/* harness.c */
double now(void);
uint64_t mix(uint64_t x);
/* n itself for seed 0, else a value within a quarter of it. */
long vary(long n);
void check(int holds, const char *what);
void register_group(Group *group);
void scramble(long span);
void print_digest(const char *name, long span);
int next_round(Timer *timer);

/* A name for a scratch file, the same on all ranks. */
const char *scratch_path(void);

/* The buffer for a leg of a round trip: rank 0 takes the reply in its other buffer, and sends that one next. */
static inline char *leg(int from) { return rank == 0 && (trips + from) % 2 ? b : a; }

/* One round trip between ranks 0 and 1. */
static inline void bounce(int count, MPI_Datatype type) {
    for (int from = 0; from < 2; from++)
        if (rank == from) MPI_Send(leg(from), count, type, peer, 0, WORLD);
        else MPI_Recv(leg(from), count, type, peer, 0, WORLD, IGNORE);
    trips++;
}

/* A window of messages from rank 0 to rank 1 and the same window back, starting at slot `first`. */
static inline void stream(int first, int messages, int bytes, int reversed, MPI_Comm comm) {
    MPI_Request requests[messages];
    for (int from = 0; from < 2; from++) {
        for (int i = 0; i < messages; i++) {
            long slot = first + (rank != from && reversed ? messages - 1 - i : i);
            if (rank == from) MPI_Isend(leg(from) + slot * bytes, bytes, MPI_BYTE, peer, slot, comm, requests + i);
            else MPI_Irecv(leg(from) + slot * bytes, bytes, MPI_BYTE, peer, slot, comm, requests + i);
        }
        MPI_Waitall(messages, requests, MPI_STATUSES_IGNORE);
    }
}

#endif
