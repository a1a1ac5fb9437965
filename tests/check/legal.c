/* Legal uses of MPI that look like mistakes. It runs on three ranks. */
#include "check.h"
#include <pthread.h>

static int next, previous;

static void matching_signatures(void) {
    struct {
        float value;
        int index;
    } pairs[4] = {{0}};
    char packed[64];
    int position = 0;
    MPI_Datatype pair;
    MPI_Request request;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 4}, (MPI_Datatype[]){MPI_FLOAT, MPI_INT}, &pair);
    MPI_Type_commit(&pair);
    MPI_Sendrecv(pairs, 1, pair, next, 0, pairs + 1, 3, MPI_FLOAT_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(pairs, 1, MPI_FLOAT, next, 0, pairs + 1, 1, pair, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(pairs, 0, MPI_DOUBLE, next, 0, pairs + 1, 1, pair, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Pack(pairs, 2, pair, packed, sizeof packed, &position, WORLD);
    MPI_Sendrecv(packed, position, MPI_PACKED, next, 0, pairs, 2, pair, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Isendrecv_replace(pairs, 4, pair, next, 0, previous, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Bcast(pairs, 4, rank ? pair : MPI_FLOAT_INT, 0, WORLD);
    MPI_Type_free(&pair);
}

static void shared_and_interleaved_buffers(void) {
    int grid[4][4] = {{0}}, is_over = 0;
    MPI_Datatype column;
    MPI_Request requests[6];
    MPI_Type_vector(4, 1, 4, MPI_INT, &column);
    MPI_Type_commit(&column);
    for (int index = 0; index < 2; index++) {
        MPI_Irecv(&grid[0][index], 1, column, previous, 0, WORLD, &requests[index]);
        MPI_Isend(&grid[0][2], 1, column, next, 0, WORLD, &requests[2 + index]);
        MPI_Irecv(grid, 16, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[4 + index]);
    }
    grid[1][3] = 1;
    while (!is_over) MPI_Request_get_status(requests[2], &is_over, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[3], MPI_STATUS_IGNORE);
    grid[1][2] = 1;
    MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&column);
}

static void requests_that_end_otherwise(void) {
    static const int constant = 1;
    static char room[2 * (MPI_BSEND_OVERHEAD + sizeof(int))];
    int value, bytes;
    double other;
    void *detached;
    MPI_Request request;
    MPI_Irecv(&other, 1, MPI_DOUBLE, previous, 0, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Isend(&constant, 1, MPI_INT, next, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(&value, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(&constant, 1, MPI_INT, next, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &bytes);
}

/* Many receives of two types, which complete in an order of their own. */
static void many_wildcards(void) {
    enum { COUNT = 600 };
    int values[COUNT], indices[COUNT], done, value = 0;
    MPI_Request requests[COUNT];
    MPI_Barrier(WORLD);
    for (int index = 0; index < COUNT; index++) {
        int source = index % 3 ? previous : MPI_ANY_SOURCE, tag = index % 5 ? index % 7 : MPI_ANY_TAG;
        MPI_Irecv(&values[index], 1, index % 2 ? MPI_INT : MPI_FLOAT, source, tag, WORLD, &requests[COUNT - 1 - index]);
    }
    for (int index = 0; index < COUNT; index++) MPI_Send(&value, 1, index % 2 ? MPI_INT : MPI_FLOAT, next, index % 7, WORLD);
    do MPI_Waitsome(COUNT, requests, &done, indices, MPI_STATUSES_IGNORE);
    while (done != MPI_UNDEFINED);
}

/* Rank 0 takes the later message first, which it could not if the earlier one were not buffered. */
static void a_choice_that_buffering_allowed(void) {
    int value = 0, found = 0;
    if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD), MPI_Send(&value, 1, MPI_INT, 2, 0, WORLD);
    if (rank == 2) MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE), MPI_Send(&value, 1, MPI_INT, 0, 0, WORLD);
    if (rank > 0) return;
    for (double start = MPI_Wtime(); !found && MPI_Wtime() < start + 1;) MPI_Iprobe(2, 0, WORLD, &found, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, found ? 2 : 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, found ? 1 : 2, 0, WORLD, MPI_STATUS_IGNORE);
}

static void arguments_that_do_not_count(void) {
    int all[3] = {0}, own = 0;
    MPI_Request requests[2];
    if (rank == 0) {
        MPI_Gather(MPI_IN_PLACE, 9, MPI_DOUBLE, all, 1, MPI_INT, 0, WORLD);
        MPI_Scatter(all, 1, MPI_INT, MPI_IN_PLACE, 9, MPI_DOUBLE, 0, WORLD);
    } else {
        MPI_Gather(&own, 1, MPI_INT, &own, 7, MPI_CHAR, 0, WORLD);
        MPI_Scatter(&own, 7, MPI_CHAR, &own, 1, MPI_INT, 0, WORLD);
    }
    MPI_Reduce(&own, rank ? &own : all, 1, MPI_INT, MPI_SUM, 0, WORLD);
    MPI_Exscan(&own, rank ? all : NULL, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, rank, MPI_CHAR, all, 1, MPI_INT, WORLD);
    MPI_Reduce_scatter(MPI_IN_PLACE, all, (int[]){2, 0, 1}, MPI_INT, MPI_SUM, WORLD);
    MPI_Bcast_init(&own, 1, MPI_INT, 0, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Start(&requests[rank % 2]);
    MPI_Start(&requests[1 - rank % 2]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void *receive(void *value) {
    MPI_Recv(value, 1, MPI_INT, previous, 1, WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

static void a_thread_that_receives(void) {
    int values[2] = {0};
    pthread_t thread;
    pthread_create(&thread, NULL, receive, &values[0]);
    MPI_Send(&values[1], 1, MPI_INT, next, 1, WORLD);
    pthread_join(thread, NULL);
}

static int free_group(MPI_Comm comm, int key, void *group, void *state) { return MPI_Group_free(group); }

int main(int count, char **arguments) {
    int key;
    MPI_Info info;
    MPI_Group group, empty;
    MPI_Datatype real;
    MPI_Errhandler handler;
    MPI_Info_create(&info);
    start_at(MPI_THREAD_MULTIPLE);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    matching_signatures();
    shared_and_interleaved_buffers();
    requests_that_end_otherwise();
    many_wildcards();
    MPI_Barrier(WORLD);
    a_choice_that_buffering_allowed();
    arguments_that_do_not_count();
    if (count > 1) a_thread_that_receives();

    MPI_Comm_group(WORLD, &group);
    MPI_Group_difference(group, group, &empty);
    MPI_Type_create_f90_real(6, 30, &real);
    MPI_Comm_get_errhandler(WORLD, &handler);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_group, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &group);
    finish();
    return MPI_Info_free(&info);
}
