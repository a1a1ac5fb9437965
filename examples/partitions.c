/* Threads that finish at different times hand over their parts of one message.
 *
 *   mpicc -O2 -fopenmp partitions.c -o partitions && mpiexec -n 2 ./partitions
 *
 * With one plain send, nothing moves until the slowest thread is done. With partitions, only that thread's part is
 * left to move by then. The program prints how long after the last thread the whole message has arrived. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 8, PART = 1 << 19, ROUNDS = 20 };

/* The two ranks compare times, so they must run on one machine. */
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* Each thread waits a millisecond longer than the one before, as it would for slower input. */
static void produce(double *values, int thread, int round) {
    usleep(1000 * thread);
    for (int i = 0; i < PART; i++) values[thread * PART + i] = round + thread;
}

/* Seconds from the end of the last thread to the end of the receive. With no request, it uses a plain send. */
static double transfer(double *values, int rank, int round, MPI_Request *request) {
    double produced = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (request) MPI_Start(request);
    if (rank == 0) {
#pragma omp parallel for num_threads(THREADS) reduction(max : produced)
        for (int thread = 0; thread < THREADS; thread++) {
            produce(values, thread, round);
            produced = now();
            if (request) MPI_Pready(thread, *request);
        }
    }
    if (request) MPI_Wait(request, MPI_STATUS_IGNORE);
    else if (rank == 0) MPI_Send(values, THREADS * PART, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    else MPI_Recv(values, THREADS * PART, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    double received = now();
    MPI_Bcast(&produced, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int i = 0; i < THREADS * PART; i++)
        if (values[i] != round + i / PART) fprintf(stderr, "value %d is wrong\n", i), MPI_Abort(MPI_COMM_WORLD, 1);
    return received - produced;
}

int main(int argc, char **argv) {
    int provided, rank, size;
    double *values = calloc(THREADS * PART, sizeof *values), plain = 0, partitioned = 0;
    MPI_Request request;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2) fprintf(stderr, "run this on 2 ranks\n"), MPI_Abort(MPI_COMM_WORLD, 2);
    if (rank == 0) MPI_Psend_init(values, THREADS, PART, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    else MPI_Precv_init(values, THREADS, PART, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < ROUNDS; round++) {
        plain += transfer(values, rank, 2 * round, NULL);
        partitioned += transfer(values, rank, 2 * round + 1, &request);
    }
    if (rank == 1)
        printf("after the last thread: one send %.2f ms, partitions %.2f ms, saved %.2f ms\n", plain / ROUNDS * 1e3,
               partitioned / ROUNDS * 1e3, (plain - partitioned) / ROUNDS * 1e3);
    MPI_Request_free(&request), free(values);
    return MPI_Finalize();
}
