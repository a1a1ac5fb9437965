/* Point-to-point in every mode. Sends and receives get times on one clock, and each rank takes its own in that order.
 * A call blocks only if its partner comes no later, and a wildcard is used only where one message alone can match. */
#include "soak.h"

enum { MOST_MESSAGES = 120, LONGEST = 4 << 20, UNUSED_TAG = 255 };

typedef struct {
    int from, to, tag;
    long sent_at, received_at, units;
    const Unit *unit;
    uint64_t key;
} Message;

typedef struct {
    Team *team;
    int count, first_tag;
    /* Barriers follow the receives at time 0, and the whole step. */
    bool is_fenced;
    Message all[MOST_MESSAGES];
    int pending;
    MPI_Request requests[2 * MOST_MESSAGES];
    Data *buffers[2 * MOST_MESSAGES];
    const Message *awaited[2 * MOST_MESSAGES];
} Plan;

/* Events at one time go in the order of their messages. */
static bool is_before(long time, const Message *message, long other_time, const Message *other) {
    return time != other_time ? time < other_time : message < other;
}

static bool is_sent_first(const Message *a, const Message *b) { return is_before(a->sent_at, a, b->sent_at, b); }

static bool is_received_first(const Message *a, const Message *b) {
    return is_before(a->received_at, a, b->received_at, b);
}

/* Whether a receive meant for `message` could get no other. */
static bool is_certain(const Plan *plan, const Message *message, bool any_source, bool any_tag) {
    if (any_tag && (plan->team->sharer || (any_source && !plan->is_fenced))) return false;
    for (const Message *rival = plan->all; rival < plan->all + plan->count; rival++) {
        if (rival == message || rival->to != message->to || is_received_first(rival, message)) continue;
        if (!any_tag && rival->tag != message->tag) continue;
        if (rival->from == message->from ? is_sent_first(rival, message) : any_source) return false;
    }
    return true;
}

static void make_plan(Plan *plan, Dice *dice) {
    Team *team = plan->team;
    int speakers = one_in(dice, 2) ? team->size : 1 + below(dice, 2), first = below(dice, team->size);
    plan->count = 1 + below(dice, one_in(dice, 4) ? MOST_MESSAGES : 12), plan->first_tag = reserve_tags(team);
    plan->is_fenced = one_in(dice, 3) && !team->sharer;
    for (Message *message = plan->all; message < plan->all + plan->count; message++) {
        message->from = (first + below(dice, speakers)) % team->size;
        message->to = pick_peer(dice, team, message->from);
        message->tag = plan->first_tag + below(dice, 4);
        message->sent_at = 1 + below(dice, plan->count);
        message->received_at = one_in(dice, 2) ? message->sent_at : one_in(dice, 4) ? 0 : below(dice, plan->count + 1);
        message->unit = pick_unit(dice), message->key = roll(dice);
        message->units = pick_bytes(dice, plan->count > 12 ? LONGEST / 16 : LONGEST) / message->unit->bytes;
    }
    /* A message that is to overtake another needs a tag of its own. */
    for (int index = 0; index < plan->count; index++)
        if (!is_certain(plan, &plan->all[index], false, false)) plan->all[index].tag = plan->first_tag + 4 + index;
}

static MPI_Request *keep(Plan *plan, Data *data, const Message *awaited) {
    plan->buffers[plan->pending] = data, plan->awaited[plan->pending] = awaited;
    return &plan->requests[plan->pending++];
}

static void send(Plan *plan, const Message *message) {
    static __typeof__(MPI_Send) *const blocking[] = {MPI_Send, MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend};
    static __typeof__(MPI_Isend) *const immediate[] = {MPI_Isend, MPI_Isend, MPI_Issend, MPI_Ibsend, MPI_Irsend};
    static __typeof__(MPI_Isend) *const persistent[] = {MPI_Send_init, MPI_Send_init, MPI_Ssend_init, MPI_Bsend_init,
                                                        MPI_Rsend_init};
    int mode = below(&own, plan->is_fenced && message->received_at == 0 ? 5 : 4), to = rank_of(plan->team, message->to);
    bool is_awaited = message->received_at < message->sent_at + (message->from != message->to);
    Data *data = new_data(message->unit, message->units);
    fill_block(data, 0, message->key);
    if ((is_awaited || blocking[mode] == MPI_Bsend) && one_in(&own, 2)) {
        blocking[mode](BUFFER(data), to, message->tag, plan->team->comm);
        return check_and_free(data);
    }
    MPI_Request *request = keep(plan, data, NULL);
    bool is_persistent = one_in(&own, 4);
    (is_persistent ? persistent : immediate)[mode](BUFFER(data), to, message->tag, plan->team->comm, request);
    if (one_in(&own, 2)) free_types(data);
    if (is_persistent) MPI_Start(request);
}

static void check_arrival(const Plan *plan, const Message *message, const MPI_Status *status) {
    check_status(status, rank_of(plan->team, message->from), message->tag, message->units * message->unit->bytes);
}

/* Whether the receive was cancelled. */
static bool try_to_cancel(Data *data, int source, int tag, MPI_Comm comm, MPI_Status *status) {
    MPI_Request request;
    int is_cancelled;
    MPI_Irecv(BUFFER(data), source, tag, comm, &request);
    dawdle();
    MPI_Cancel(&request);
    MPI_Wait(&request, status);
    MPI_Test_cancelled(status, &is_cancelled);
    if (is_cancelled) check_data(data);
    return is_cancelled;
}

static void receive(Plan *plan, const Message *message) {
    enum { IRECV, RECV_INIT, RECV, PROBE, IPROBE, MPROBE, IMPROBE, CANCEL, WAYS };
    bool any_source = one_in(&own, 2), any_tag = one_in(&own, 2);
    if (!is_certain(plan, message, any_source, any_tag)) any_source = false;
    if (!is_certain(plan, message, any_source, any_tag)) any_tag = false;
    int source = any_source ? MPI_ANY_SOURCE : rank_of(plan->team, message->from), found = 0;
    int tag = any_tag ? MPI_ANY_TAG : message->tag;
    int way = below(&own, message->sent_at <= message->received_at ? WAYS : RECV);
    MPI_Comm comm = plan->team->comm;
    MPI_Status status;
    MPI_Message matched;
    Data *data = new_data(message->unit, message->units + (one_in(&own, 3) ? pick_bytes(&own, 5000) : 0));
    if (one_in(&own, 20)) CHECK(try_to_cancel(data, source, plan->first_tag + UNUSED_TAG, comm, &status));
    if (way == CANCEL && try_to_cancel(data, source, tag, comm, &status)) way = RECV;
    set_pattern(data, 0, message->units * message->unit->bytes, message->key, false);
    if (way == PROBE) MPI_Probe(source, tag, comm, &status);
    if (way == MPROBE) MPI_Mprobe(source, tag, comm, &matched, &status);
    while (way == IPROBE && !found) MPI_Iprobe(source, tag, comm, &found, &status);
    while (way == IMPROBE && !found) MPI_Improbe(source, tag, comm, &found, &matched, &status);
    if (way >= PROBE) check_arrival(plan, message, &status);
    if (way == RECV || way == PROBE || way == IPROBE) MPI_Recv(BUFFER(data), source, tag, comm, &status);
    if (way == MPROBE) MPI_Mrecv(BUFFER(data), &matched, &status);
    if (way >= RECV && way != IMPROBE) return check_arrival(plan, message, &status), check_and_free(data);
    MPI_Request *request = keep(plan, data, message);
    if (way == IMPROBE) MPI_Imrecv(BUFFER(data), &matched, request);
    else (way == IRECV ? MPI_Irecv : MPI_Recv_init)(BUFFER(data), source, tag, comm, request);
    if (one_in(&own, 2)) free_types(data);
    if (way == RECV_INIT) MPI_Start(request);
}

void messages(Team *team, Dice *dice) {
    Plan *plan = NEW(Plan, 0);
    MPI_Status statuses[2 * MOST_MESSAGES];
    plan->team = team;
    make_plan(plan, dice);
    for (long time = 0; time <= plan->count; time++) {
        for (const Message *message = plan->all; message < plan->all + plan->count; message++) {
            if (message->from == team->me && message->sent_at == time) dawdle(), send(plan, message);
            if (message->to == team->me && message->received_at == time) dawdle(), receive(plan, message);
        }
        if (time == 0 && plan->is_fenced) MPI_Barrier(team->comm);
    }
    complete(plan->pending, plan->requests, statuses);
    for (int index = 0; index < plan->pending; index++) {
        if (plan->awaited[index]) check_arrival(plan, plan->awaited[index], &statuses[index]);
        if (plan->requests[index] != MPI_REQUEST_NULL) MPI_Request_free(&plan->requests[index]);
        check_and_free(plan->buffers[index]);
    }
    if (plan->is_fenced) MPI_Barrier(team->comm);
    free(plan);
}
