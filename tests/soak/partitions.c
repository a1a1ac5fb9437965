/* Partitioned transfers, which the two sides cut and lay out differently. */
#include "pairs.h"
#include <pthread.h>

typedef struct {
    MPI_Request request;
    int *order, count;
} Share;

static void *mark_ready(void *argument) {
    const Share *share = argument;
    for (int done = 0; done < share->count;) {
        int *next = share->order + done, taken = 1 + below(&own, MIN(share->count - done, 5));
        if (taken == 1) MPI_Pready(*next, share->request);
        else if (taken == 2 && next[1] == next[0] + 1) MPI_Pready_range(next[0], next[1], share->request);
        else MPI_Pready_list(taken, next, share->request);
        done += taken;
        if (share->count < 100) dawdle();
    }
    return NULL;
}

static void send_round(MPI_Request request, int count) {
    int *order = NEW(int, count);
    if (one_in(&own, 2)) shuffle(&own, order, count);
    else
        for (int partition = 0; partition < count; partition++) order[partition] = partition;
    int lent = has_threads && one_in(&own, 2) ? count / 2 : 0;
    Share mine = {request, order + lent, count - lent}, theirs = {request, order, lent};
    pthread_t helper;
    if (lent) pthread_create(&helper, NULL, mark_ready, &theirs);
    if (!lent && one_in(&own, 4)) MPI_Pready_range(0, count - 1, request);
    else mark_ready(&mine);
    if (lent) pthread_join(helper, NULL);
    free(order);
}

/* A partition that is said to have arrived must be whole. */
static void check_one_early(MPI_Request request, const Data *in, int count) {
    int partition = below(&own, count), has_arrived = false;
    while (!has_arrived) MPI_Parrived(request, partition, &has_arrived);
    long bytes = in->starts[1] / count, first = partition * bytes, at = 0;
    const char *image = in->image + (in->base - in->memory);
    for (const Run *run = in->model.runs; at < first + bytes && bytes; at += run++->bytes) {
        long start = MAX(first - at, 0), end = MIN(first + bytes - at, run->bytes);
        if (start < end) CHECK(memcmp(in->base + run->offset + start, image + run->offset + start, end - start) == 0);
    }
}

void partitions(Team *team, Dice *dice) {
    static const int counts[] = {1, 2, 3, 4, 6, 8, 12, 24}, many[] = {48, 4096, 6144, 12288};
    Partners partners = pick_partners(team, dice);
    const Unit *unit = pick_unit(dice);
    bool is_fine = one_in(dice, 10);
    long granule = is_fine ? 12288 : 24, rounds = 1 + below(dice, 5);
    long units = (pick_bytes(dice, 2 << 20) / unit->bytes / granule + 1) * granule;
    int sent = is_fine ? many[below(&own, LENGTH(many))] : counts[below(&own, LENGTH(counts))];
    int received = is_fine ? many[below(&own, LENGTH(many))] : counts[below(&own, LENGTH(counts))];
    Data *out = new_data_of(pick_shape(&own, unit, units / sent), sent, units * unit->bytes);
    Data *in = new_data_of(pick_shape(&own, unit, units / received), received, units * unit->bytes);
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    bool sends = partners.to != MPI_PROC_NULL, receives = partners.from != MPI_PROC_NULL;
    note("%ld bytes, sent in %d and received in %d", units * unit->bytes, sent, received);
    if (sends)
        MPI_Psend_init(out->base, sent, 1, out->types[0], partners.to, partners.tag, team->comm, MPI_INFO_NULL,
                       requests);
    dawdle();
    if (receives)
        MPI_Precv_init(in->base, received, 1, in->types[0], partners.from, partners.tag, team->comm, MPI_INFO_NULL,
                       requests + 1);
    for (long round = 0; round < rounds; round++) {
        load_round(&partners, out, in, round);
        bool is_late = one_in(&own, 2);
        if (receives && !is_late) MPI_Start(&requests[1]);
        if (sends) MPI_Start(&requests[0]), send_round(requests[0], sent);
        if (receives && is_late) MPI_Start(&requests[1]);
        if (receives && one_in(&own, 2)) check_one_early(requests[1], in, received);
        complete(2, requests, NULL);
        check_data(in);
    }
    if (sends) MPI_Request_free(&requests[0]);
    if (receives) MPI_Request_free(&requests[1]);
    check_and_free(out), check_and_free(in);
}
