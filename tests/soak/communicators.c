/* Chapters that make a new team and take further steps on it: constructors, sessions, spawning and threads. */
#include "soak.h"
#include <pthread.h>

enum { MOST_THREADS = 4, MOST_CHILDREN = 3 };

static bool is_second(const Team *team) { return team->split && team->me >= team->split; }

/* Takes some steps on `comm`, and frees it. Ranks that got different communicators roll alike only up to here. */
static void visit(MPI_Comm comm, const Team *parent, bool is_in_second, Dice *dice) {
    if (comm == MPI_COMM_NULL) return;
    Team team = team_of(comm, parent, is_in_second);
    take_steps(&team, dice, below(dice, 9));
    MPI_Comm_free(&comm);
}

/* Some members of this rank's group, in some order. Gives this rank's place among them. */
static int pick_group(const Team *team, Dice *dice, MPI_Group whole, MPI_Group *part) {
    int order[MOST_RANKS], size, place = MPI_UNDEFINED;
    Dice side = {roll(dice) + is_second(team)};
    MPI_Group_size(whole, &size);
    shuffle(&side, order, size);
    int count = 1 + below(&side, size);
    MPI_Group_incl(whole, count, order, part);
    for (int index = 0; index < count; index++)
        if (order[index] == rank_of(team, team->me)) place = index;
    MPI_Group_free(&whole);
    return place;
}

static void check_rank(MPI_Comm comm, int expected) {
    int rank = MPI_UNDEFINED;
    if (comm != MPI_COMM_NULL) MPI_Comm_rank(comm, &rank);
    CHECK(rank == expected);
}

static MPI_Comm by_group(Team *team, Dice *dice) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Group whole, part;
    MPI_Comm_group(team->comm, &whole);
    int place = pick_group(team, dice, whole, &part), tag = reserve_tags(team);
    if (one_in(dice, 2) || team->split) MPI_Comm_create(team->comm, part, &comm);
    else if (place != MPI_UNDEFINED) MPI_Comm_create_group(team->comm, part, tag, &comm);
    check_rank(comm, place);
    MPI_Group_free(&part);
    return comm;
}

static MPI_Comm by_split(Team *team, Dice *dice) {
    MPI_Comm comm;
    int colours[MOST_RANKS], keys[MOST_RANKS], me = team->me, place = 0, colour_count = 1 + below(dice, 3);
    bool has_peers = false;
    for (int member = 0; member < team->size; member++)
        colours[member] = one_in(dice, 10) ? MPI_UNDEFINED : below(dice, colour_count),
        keys[member] = below(dice, 5) - 2;
    for (int member = 0; member < team->size; member++) {
        if (colours[member] != colours[me] || colours[me] == MPI_UNDEFINED) continue;
        bool is_local = (member < team->split) == (me < team->split);
        has_peers |= !team->split || !is_local;
        place += is_local && (keys[member] != keys[me] ? keys[member] < keys[me] : member < me);
    }
    MPI_Comm_split(team->comm, colours[me], keys[me], &comm);
    check_rank(comm, has_peers ? place : MPI_UNDEFINED);
    return comm;
}

static MPI_Comm by_bridging(Team *team, Dice *dice, bool *is_in_second) {
    MPI_Comm half, comm;
    int order[MOST_RANKS], split = 1 + below(dice, team->size - 1), place = 0;
    shuffle(dice, order, team->size);
    while (order[place] != team->me) place++;
    *is_in_second = place >= split;
    MPI_Comm_split(team->comm, *is_in_second, place, &half);
    MPI_Intercomm_create(half, 0, team->comm, order[*is_in_second ? 0 : split], reserve_tags(team), &comm);
    MPI_Comm_free(&half);
    check_rank(comm, *is_in_second ? place - split : place);
    return comm;
}

void communicators(Team *team, Dice *dice) {
    MPI_Comm comm;
    MPI_Request request;
    bool is_in_second = is_second(team);
    int way = below(dice, 8);
    note("way %d", way);
    if (way == 0) MPI_Comm_dup(team->comm, &comm);
    else if (way == 1) MPI_Comm_idup(team->comm, &comm, &request), complete(1, &request, NULL);
    else if (way == 2) comm = by_group(team, dice);
    else if (way <= 4 || team->size == 1) comm = by_split(team, dice);
    else if (team->split) MPI_Intercomm_merge(team->comm, is_in_second, &comm), check_rank(comm, team->me);
    else if (way == 5) MPI_Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    else comm = by_bridging(team, dice, &is_in_second);
    visit(comm, team, is_in_second, dice);
}

void sessions(Team *team, Dice *dice) {
    MPI_Session session;
    MPI_Group world, ours, old_world, group;
    MPI_Comm comm;
    int ranks[MOST_RANKS], world_ranks[MOST_RANKS];
    char tag[32];
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Comm_group(team->comm, &ours), MPI_Comm_group(MPI_COMM_WORLD, &old_world);
    shuffle(dice, ranks, team->size);
    MPI_Group_translate_ranks(ours, team->size, ranks, old_world, world_ranks);
    MPI_Group_incl(world, team->size, world_ranks, &group);
    snprintf(tag, sizeof tag, "soak %lx", (unsigned long)roll(dice));
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&world), MPI_Group_free(&ours), MPI_Group_free(&old_world), MPI_Group_free(&group);
    MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    Team inner = team_of(comm, team, false);
    CHECK(ranks[inner.me] == team->me);
    take_steps(&inner, dice, below(dice, 9));
    MPI_Comm_disconnect(&comm);
    MPI_Session_finalize(&session);
}

static void meet(MPI_Comm comm, uint64_t seed, bool is_child) {
    Team team = team_of(comm, &(Team){.depth = 1, .is_spawned = true}, is_child);
    Dice dice = {seed};
    MPI_Comm merged;
    take_steps(&team, &dice, 4);
    MPI_Intercomm_merge(comm, is_child, &merged);
    visit(merged, &team, false, &dice);
    MPI_Comm_disconnect(&comm);
}

void serve_parents(MPI_Comm parents, uint64_t seed) { note("in a spawned process"), meet(parents, seed, true); }

void spawning(Team *team, Dice *dice) {
    MPI_Comm children;
    uint64_t seed = roll(dice);
    int count = 1 + below(dice, MOST_CHILDREN), root = below(dice, team->size), given = 0;
    char option[48], *options[32] = {option};
    snprintf(option, sizeof option, "--child-seed=%lu", (unsigned long)seed);
    for (; program_options[given] && given < LENGTH(options) - 2; given++) options[given + 1] = program_options[given];
    MPI_Comm_spawn(program, options, count, MPI_INFO_NULL, root, team->comm, &children, MPI_ERRCODES_IGNORE);
    meet(children, seed, false);
}

typedef struct {
    Team team;
    Dice dice;
    const char *trail;
    pthread_t thread;
} Strand;

static void *run_strand(void *argument) {
    Strand *strand = argument;
    note("%s on %s communicator", strand->trail, strand->team.sharer ? "a shared" : "its own");
    take_steps(&strand->team, &strand->dice, 6);
    return NULL;
}

void threads(Team *team, Dice *dice) {
    Strand strands[MOST_THREADS];
    MPI_Comm comms[MOST_THREADS];
    int count = 2 + below(dice, MOST_THREADS - 1), sharers = one_in(dice, 2) ? 0 : 2 + below(dice, count - 1);
    for (int index = 0; index < count; index++) {
        MPI_Comm_dup(team->comm, &comms[index]);
        strands[index] =
            (Strand){team_of(comms[index < sharers ? 0 : index], team, is_second(team)), {roll(dice) + 1}, trail};
        strands[index].team.is_in_thread = true, strands[index].team.sharer = index < sharers ? index + 1 : 0;
    }
    for (int index = 0; index < count; index++)
        pthread_create(&strands[index].thread, NULL, run_strand, &strands[index]);
    for (int index = 0; index < count; index++) pthread_join(strands[index].thread, NULL);
    for (int index = 0; index < count; index++) MPI_Comm_free(&comms[index]);
}
