/* What two processes get from this machine with no MPI, by each way of moving bytes:
 * the floor under the round-trip cases.
 *
 *   cargo xtask bench floor
 *
 * Prints "case<TAB>seconds per round trip<TAB>a cache line's round trip just after",
 * or, given any argument, only that last number. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SLOTS = 8, CHUNK = 32 << 10 };
typedef struct {
    _Alignas(128) atomic_long value;
} Line;
static struct {
    Line one, to[2], wrote[2], took[2];
    _Alignas(4096) char ring[2][SLOTS][CHUNK], heap[2][16 << 20];
} *shared;
static int me;

static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + t.tv_nsec * 1e-9;
}
static void await(Line *l, long n) {
    while (atomic_load_explicit(&l->value, memory_order_acquire) < n) {
    }
}
static void post(Line *l, long n) { atomic_store_explicit(&l->value, n, memory_order_release); }
static void meet(void) {
    static long n;
    post(&shared->to[!me], ++n);
    await(&shared->to[me], n);
}

/* A vector loop, because memcpy's `rep movsb` is ten times slower on some processors at some alignments. */
static void copy(char *to, const char *from, long n) {
    typedef char Block __attribute__((vector_size(32), aligned(1)));
    for (long i = 0; i < n / 32; i++) ((volatile Block *)to)[i] = ((const Block *)from)[i];
}

static double distance(void) {
    static long turn;
    meet();
    double start = now();
    for (int i = 0; i < 1000; i++, turn += 2) await(&shared->one, turn + me), post(&shared->one, turn + me + 1);
    return (now() - start) / 1000;
}

/* One copy between buffers that both processes map, half by each. */
static void by_mapping(long n, int from) {
    long at = me == from ? n / 2 : 0;
    copy(shared->heap[!from] + at, shared->heap[from] + at, n / 2);
    meet();
}

/* Two copies, pipelined through a ring. */
static void by_ring(char *p, long n, int from) {
    static long count[2];
    long chunk = n > 8 * CHUNK ? CHUNK : n > 16384 ? 8192 : n;
    for (long at = 0; at < n; at += chunk) {
        long k = count[from]++;
        char *slot = shared->ring[from][k % SLOTS];
        if (me == from)
            await(&shared->took[from], k - SLOTS + 1), copy(slot, p + at, chunk), post(&shared->wrote[from], k + 1);
        else await(&shared->wrote[from], k + 1), copy(p + at, slot, chunk), post(&shared->took[from], k + 1);
    }
}

/* One copy by the kernel: the receiver reads the first `pulled` bytes while the sender writes the rest. */
static void by_kernel(char *p, long n, long pulled, int from, pid_t other) {
    struct iovec part = me == from ? (struct iovec){p + pulled, n - pulled} : (struct iovec){p, pulled};
    if (part.iov_len && (me == from ? process_vm_writev : process_vm_readv)(other, &part, 1, &part, 1, 0) < 0) exit(1);
    meet();
}

#define TIME(repeats, statement, ...) \
    do { \
        double best = 1e9; \
        for (int sample = 0; sample < 5; sample++) { \
            meet(); \
            double t = now(); \
            for (long i = 0; i < (repeats); i++) { \
                statement; \
            } \
            t = (now() - t) / (repeats); \
            if (t < best) best = t; \
        } \
        double apart = distance(); \
        if (!me) printf(__VA_ARGS__), printf("\t%.4e\t%.2e\n", best, apart); \
    } while (0)

int main(int argc, char **argv) {
    (void)argv;
    shared = mmap(0, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char *p = malloc(16 << 20);
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    if (bind(listener, (void *)&address, length) || listen(listener, 1) ||
        getsockname(listener, (void *)&address, &length))
        return 1;
    pid_t parent = getpid(), child = fork(), other = child ? child : parent;
    me = !child;
    cpu_set_t cpu;
    CPU_ZERO(&cpu);
    CPU_SET(me, &cpu);
    sched_setaffinity(0, sizeof cpu, &cpu);
    if (argc > 1) {
        distance();
        double apart = distance();
        return !me && printf("%.2e\n", apart) < 0;
    }
    memset(p, 1, 16 << 20);

    long turn = 0;
    TIME(100000, if (me) await(&shared->wrote[0], turn + 1); post(&shared->wrote[me], ++turn);
         if (!me) await(&shared->wrote[1], turn), "a-line-each-way");
    meet();
    post(&shared->wrote[me], 0);
    meet();
    for (long n = 512; n <= 16 << 20; n *= 8) {
        long repeats = 2 + (64 << 20) / (n + 16384);
        TIME(repeats, by_ring(p, n, 0); by_ring(p, n, 1), "two-copies/%ld", n);
        TIME(repeats, by_mapping(n, 0); by_mapping(n, 1), "mapped-copy-by-both/%ld", n);
        TIME(repeats, by_kernel(p, n, n, 0, other); by_kernel(p, n, n, 1, other), "kernel-copy/%ld", n);
        TIME(repeats, by_kernel(p, n, n / 2, 0, other); by_kernel(p, n, n / 2, 1, other), "kernel-copy-by-both/%ld", n);
    }
    int s = me ? socket(AF_INET, SOCK_STREAM, 0) : accept(listener, 0, 0);
    if (me && connect(s, (void *)&address, length)) return 1;
    setsockopt(s, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    TIME(
        3000, if (!me) send(s, p, 8, 0);
        while (recv(s, p, 8, MSG_DONTWAIT) < 0) {} if (me) send(s, p, 8, 0), "tcp-loopback/8");
    if (child) wait(0);
}
