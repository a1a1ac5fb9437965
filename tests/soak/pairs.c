/* Chapters in which each rank sends to one peer and receives from one: exchanges, floods and cancelled sends. */
#include "pairs.h"

Partners pick_partners(Team *team, Dice *dice) {
    Partners partners = {MPI_PROC_NULL, MPI_PROC_NULL, reserve_tags(team)};
    int order[MOST_RANKS];
    uint64_t key = roll(dice);
    shuffle(dice, order, team->size);
    for (int from = 0; from < team->size; from++) {
        int to = order[from];
        if (team->split && (from < team->split) == (to < team->split)) continue;
        if (from == team->me) partners.to = rank_of(team, to), partners.key_out = mix(key, from);
        if (to == team->me) partners.from = rank_of(team, from), partners.key_in = mix(key, from);
    }
    return partners;
}

void load_round(const Partners *partners, Data *out, Data *in, long round) {
    fill_block(out, 0, partners->key_out + round);
    if (partners->from != MPI_PROC_NULL) expect_block(in, 0, partners->key_in + round);
}

void exchanges(Team *team, Dice *dice) {
    enum { SENDRECV, REPLACE, ISENDRECV, IREPLACE, PERSISTENT, FREED_SEND, WAYS };
    Partners partners = pick_partners(team, dice);
    const Unit *unit = pick_unit(dice);
    long bytes = pick_bytes(dice, 4 << 20), units = bytes / unit->bytes;
    /* Many short rounds make a pair busy, which changes its channel. */
    long rounds = 1 + below(dice, bytes < 2000 ? 200 : 4);
    int way = below(&own, WAYS), to = partners.to, from = partners.from, tag = partners.tag;
    Data *out = new_data(unit, units), *in = way == REPLACE || way == IREPLACE ? out : new_data(unit, units);
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    note("way %d, %ld bytes", way, units * unit->bytes);
    if (way == PERSISTENT) {
        MPI_Recv_init(BUFFER(in), from, tag, team->comm, &requests[0]);
        (one_in(&own, 2) ? MPI_Send_init : MPI_Ssend_init)(BUFFER(out), to, tag, team->comm, &requests[1]);
    }
    for (long round = 0; round < rounds; round++) {
        MPI_Status *status = MPI_STATUS_IGNORE;
        load_round(&partners, out, in, round);
        if (way == SENDRECV) MPI_Sendrecv(BUFFER(out), to, tag, BUFFER(in), from, tag, team->comm, status);
        if (way == REPLACE) MPI_Sendrecv_replace(BUFFER(out), to, tag, from, tag, team->comm, status);
        if (way == ISENDRECV) MPI_Isendrecv(BUFFER(out), to, tag, BUFFER(in), from, tag, team->comm, requests);
        if (way == IREPLACE) MPI_Isendrecv_replace(BUFFER(out), to, tag, from, tag, team->comm, requests);
        if (way == PERSISTENT) MPI_Startall(2, requests);
        if (way == FREED_SEND) {
            MPI_Ibsend(BUFFER(out), to, tag, team->comm, requests), MPI_Request_free(requests);
            MPI_Recv(BUFFER(in), from, tag, team->comm, status);
        }
        complete(2, requests, NULL);
        check_data(in);
    }
    if (way == PERSISTENT) MPI_Request_free(&requests[0]), MPI_Request_free(&requests[1]);
    if (in != out) check_and_free(in);
    check_and_free(out);
}

/* More messages than the channels hold, and sometimes than a receiver is willing to keep, before any is received. */
void flood(Team *team, Dice *dice) {
    Partners partners = pick_partners(team, dice);
    bool is_heavy = one_in(dice, 4) && team->size <= 4;
    long count = is_heavy ? 700 : 3000, longest = is_heavy ? 128 << 10 : 1 + pick_bytes(dice, 10000);
    char *out = malloc(longest + count), *in = malloc(longest), *expected = malloc(longest + count);
    MPI_Request *requests = NEW(MPI_Request, count + 1);
    make_pattern(out, longest + count, partners.key_out), make_pattern(expected, longest + count, partners.key_in);
    for (long index = 0; index < count; index++)
        MPI_Isend(out + index, longest - mix(partners.key_out, index) % MIN(longest, 10000), MPI_BYTE, partners.to,
                  partners.tag + index % 2, team->comm, &requests[index]);
    MPI_Isend(NULL, 0, MPI_BYTE, partners.to, partners.tag + 2, team->comm, &requests[count]);
    MPI_Recv(NULL, 0, MPI_BYTE, partners.from, partners.tag + 2, team->comm, MPI_STATUS_IGNORE);
    for (long turn = 0; turn < count && partners.from != MPI_PROC_NULL; turn++) {
        long index = turn ^ 1, bytes = longest - mix(partners.key_in, index) % MIN(longest, 10000);
        MPI_Status status;
        MPI_Recv(in, longest, MPI_BYTE, partners.from, partners.tag + index % 2, team->comm, &status);
        check_status(&status, partners.from, partners.tag + index % 2, bytes);
        CHECK(memcmp(in, expected + index, bytes) == 0);
    }
    MPI_Waitall(count + 1, requests, MPI_STATUSES_IGNORE);
    free(out), free(in), free(expected), free(requests);
}

/* Either the cancellation succeeds or the message arrives, and never both. */
void cancelled_sends(Team *team, Dice *dice) {
    Partners partners = pick_partners(team, dice);
    const Unit *unit = pick_unit(dice);
    long units = pick_bytes(dice, 2 << 20) / unit->bytes;
    Data *out = new_data(unit, units), *in = new_data(unit, units);
    MPI_Request sending, receiving;
    MPI_Status status;
    int is_cancelled, theirs_is_cancelled = false, found;
    fill_block(out, 0, partners.key_out);
    /* Without a receive, a send that cannot be cancelled would never end. */
    MPI_Irecv(BUFFER(in), partners.from, partners.tag, team->comm, &receiving);
    (one_in(&own, 2) ? MPI_Isend : MPI_Issend)(BUFFER(out), partners.to, partners.tag, team->comm, &sending);
    dawdle();
    MPI_Cancel(&sending);
    MPI_Wait(&sending, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    check_and_free(out);
    MPI_Sendrecv(&is_cancelled, 1, MPI_INT, partners.to, partners.tag + 1, &theirs_is_cancelled, 1, MPI_INT,
                 partners.from, partners.tag + 1, team->comm, MPI_STATUS_IGNORE);
    if (theirs_is_cancelled) MPI_Cancel(&receiving);
    else if (partners.from != MPI_PROC_NULL) expect_block(in, 0, partners.key_in);
    MPI_Wait(&receiving, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    CHECK(is_cancelled == theirs_is_cancelled);
    MPI_Iprobe(MPI_ANY_SOURCE, partners.tag, team->comm, &found, &status);
    CHECK(!found);
    check_and_free(in);
}
