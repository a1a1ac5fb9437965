/* Checks and times the cases of the groups that are linked with it. compare.py builds and runs it.
 *
 *   mpiexec -n N cases [-s SEED] GROUP...
 *
 * Each case first runs once on fresh data and prints "case<TAB>digest of every rank's buffers",
 * which must be the same under every library. Then come its samples, as
 * "case<TAB>seconds per operation<TAB>distance<TAB>distance". A seed other than 0 moves every size
 * and layout off its round value. Ranks send what they have just received, so no copy is served
 * from a cache that stays warm. If BENCH_CASES is a regular expression, only the cases that it matches are timed.
 *
 * A virtual machine's cores move between chiplets, which changes every time severalfold.
 * The distances are a cache line's round trip between ranks 0 and 1, without MPI, just
 * before and after the sample (0 with BENCH_CROWDED set), so that like meets like.
 */
#include "bench.h"
#include <fcntl.h>
#include <regex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLES = 4 };

int rank, size, peer, trips;
unsigned seed;
char *a, *b, *exposed;
static atomic_long *line;
static Group *groups;
static regex_t wanted;
static double round_seconds;

double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}

uint64_t mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

long vary(long n) { return seed && n >= 4 ? n - n / 4 + (long)(mix(seed * 31L + n) % (n / 2 + 1)) : n; }

void check(int holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "rank %d: wrong: %s\n", rank, what);
    MPI_Abort(WORLD, 3);
    exit(3);
}

/* Whole numbers under 2^44 as doubles, so that sums are exact in any order. */
static void fill(char *p, long bytes, long salt) {
    for (long i = 0; i < (bytes + 7) / 8; i++) ((double *)p)[i] = mix(i + (salt << 32) + ((long)rank << 40)) >> 20;
}

void scramble(long span) {
    trips = 0;
    MPI_Barrier(WORLD);
    fill(a, span, 1), fill(b, span, 2);
    if (exposed) fill(exposed, EXPOSED, 3);
    MPI_Barrier(WORLD);
}

static uint64_t hash(uint64_t h, const char *p, long bytes) {
    for (long i = 0; i < (bytes + 7) / 8; i++) h = mix(h + ((const uint64_t *)p)[i]);
    return h;
}

void print_digest(const char *name, long span) {
    MPI_Barrier(WORLD);
    uint64_t mine = hash(hash(hash(rank, a, span), b, span), exposed, exposed ? EXPOSED : 0), all;
    MPI_Allreduce(&mine, &all, 1, MPI_UINT64_T, MPI_BXOR, WORLD);
    if (rank == 0) printf("%s\t%016lx\n", name, (unsigned long)all);
}

const char *scratch_path(void) {
    static char path[64];
    int id = getpid();
    MPI_Bcast(&id, 1, MPI_INT, 0, WORLD);
    snprintf(path, sizeof path, "/tmp/tutti-bench-%d", id);
    return path;
}

static void share_line(void) {
    char path[] = "/tmp/tutti-bench-XXXXXX";
    int file = rank == 0 ? mkstemp(path) : -1;
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, WORLD);
    if (rank == 1) file = open(path, O_RDWR);
    if (rank < 2 && ftruncate(file, 4096) == 0) line = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    MPI_Barrier(WORLD);
    if (rank == 0) unlink(path);
}

static double distance(void) {
    static long turn;
    double best = line ? 1 : 0;
    for (int batch = 0; line && batch < 4; batch++) {
        double start = now();
        for (int i = 0, flag; i < 100; i++, turn += 2) {
            for (int spins = 0; atomic_load(line) < turn + rank; spins++)
                if (spins > 20000) MPI_Iprobe(peer, 0, WORLD, &flag, IGNORE), sched_yield();
            atomic_store_explicit(line, turn + rank + 1, memory_order_release);
        }
        double took = (now() - start) / 100;
        if (took < best) best = took;
    }
    return best;
}

/* Grows the repeat count until a round lasts long enough, then prints each round as a sample. */
int next_round(Timer *timer) {
    if (timer->start == 0 && regexec(&wanted, timer->name, 0, NULL, 0)) return 0;
    double took = now() - timer->start, before = timer->distance;
    MPI_Allreduce(MPI_IN_PLACE, &took, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    timer->distance = distance();
    if (timer->start != 0) {
        if (timer->taken == 0 && took < round_seconds) timer->repeats *= took < round_seconds / 5 ? 6 : 2;
        else if (timer->taken++ && rank == 0)
            printf("%s\t%.4e\t%.2e\t%.2e\n", timer->name, took / timer->repeats, before, timer->distance);
        if (timer->taken > SAMPLES || (timer->taken > 1 && took > 25 * round_seconds)) return fflush(stdout), 0;
    }
    MPI_Barrier(WORLD);
    timer->start = now();
    return 1;
}

void register_group(Group *group) {
    group->next = groups;
    groups = group;
}

static const Group *find_group(const char *name) {
    const Group *group = groups;
    while (group && strcmp(group->name, name)) group = group->next;
    return group;
}

int main(int argc, char **argv) {
    int first = argc > 2 && !strcmp(argv[1], "-s") ? 3 : 1, level = MPI_THREAD_SINGLE, given;
    if (first > 1) seed = atoi(argv[2]);
    for (int i = first; i < argc; i++)
        if (find_group(argv[i]) && find_group(argv[i])->threaded) level = MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, level, &given);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    peer = rank ^ 1;
    check(given >= level, "thread level");
    check(!regcomp(&wanted, getenv("BENCH_CASES") ?: "", REG_EXTENDED | REG_NOSUB), "BENCH_CASES");
    if (!getenv("BENCH_CROWDED") && size > 1) share_line();
    a = malloc(ARENA), b = malloc(ARENA);
    for (int i = first; i < argc; i++) {
        const Group *group = find_group(argv[i]);
        check(group && (!group->ranks || size == group->ranks), "unknown group, or one for another number of ranks");
        round_seconds = !group->brisk ? 0.008 : line ? 0.002 : 0.005;
        group->run();
    }
    return MPI_Finalize();
}
