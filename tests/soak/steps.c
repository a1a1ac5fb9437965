/* A program is a tree of steps. Each is one chapter on one team, and depends on nothing but its seed. */
#include "soak.h"

/* What a chapter needs. */
enum {
    /* Collective calls or any tag, so no other thread on the communicator. */
    UNSHARED = 1,
    ONE_GROUP = 2,
    /* It takes further steps. */
    NESTS = 4,
    MAIN_THREAD = 8,
    THREADS = 16,
    EXTENSIONS = 32,
    FIRST_JOB = 64,
};

enum { DEEPEST = 4 };

static const struct {
    const char *name;
    Chapter *run;
    int weight, needs;
} chapters[] = {
    {"messages", messages, 200, 0},
    {"exchanges", exchanges, 60, 0},
    {"races", races, 50, 0},
    {"cancels", cancelled_sends, 30, EXTENSIONS},
    {"flood", flood, 4, 0},
    {"partitions", partitions, 60, UNSHARED},
    {"collectives", collectives, 300, UNSHARED},
    {"neighbors", neighbors, 30, UNSHARED | ONE_GROUP},
    {"communicators", communicators, 50, UNSHARED | NESTS},
    {"windows", windows, 40, UNSHARED | ONE_GROUP},
    {"files", files, 8, UNSHARED | ONE_GROUP},
    {"objects", objects, 40, EXTENSIONS},
    {"sessions", sessions, 5, UNSHARED | ONE_GROUP | NESTS | MAIN_THREAD | FIRST_JOB},
    {"spawn", spawning, 2, UNSHARED | ONE_GROUP | NESTS | MAIN_THREAD | FIRST_JOB},
    {"threads", threads, 20, UNSHARED | NESTS | MAIN_THREAD | THREADS},
};

void take_step(Team *team, uint64_t seed) {
    int lacking = (team->sharer ? UNSHARED : 0) | (team->split ? ONE_GROUP : 0) | (team->depth >= DEEPEST ? NESTS : 0) |
                  (team->is_in_thread ? MAIN_THREAD : 0) | (has_threads ? 0 : THREADS) | (ON_TUTTI ? 0 : EXTENSIONS) |
                  (team->is_spawned ? FIRST_JOB : 0);
    Dice dice = {seed};
    int chapter;
    do chapter = below(&dice, LENGTH(chapters));
    while (chapters[chapter].needs & lacking || below(&dice, 300) >= chapters[chapter].weight);
    /* The other steps stay as they were, so that a failure can be narrowed down. */
    if (strstr(omitted, chapters[chapter].name)) return;
    size_t noted = strlen(trail);
    own.state = mix(seed, team->me + 2);
    note("> %s as %d of %d", chapters[chapter].name, team->me, team->size);
    if (team->split) note("(%d in the first group)", team->split);
    dawdle();
    chapters[chapter].run(team, &dice);
    trail[noted] = 0;
}

void take_steps(Team *team, Dice *dice, long count) {
    while (count--) take_step(team, mix(roll(dice), 7));
}

Team team_of(MPI_Comm comm, const Team *parent, bool is_second) {
    Team team = {comm, .depth = parent->depth + 1, .is_in_thread = parent->is_in_thread,
                 .is_spawned = parent->is_spawned};
    int is_inter, remote;
    watch_communicator(comm);
    MPI_Comm_rank(comm, &team.me), MPI_Comm_size(comm, &team.size), MPI_Comm_test_inter(comm, &is_inter);
    if (is_inter) {
        MPI_Comm_remote_size(comm, &remote);
        team.split = is_second ? remote : team.size, team.size += remote, team.me += is_second ? remote : 0;
    }
    return team;
}

int rank_of(const Team *team, int member) { return member < team->split ? member : member - team->split; }

int first_peer(const Team *team, int member) { return member < team->split ? team->split : 0; }

int count_peers(const Team *team, int member) {
    return team->split && member >= team->split ? team->split : team->size - team->split;
}

int pick_peer(Dice *dice, const Team *team, int member) {
    return first_peer(team, member) + below(dice, count_peers(team, member));
}

int reserve_tags(Team *team) { return (team->steps_taken++ % 4096 * 8 + team->sharer) * 256; }

void complete(int count, MPI_Request *requests, MPI_Status *statuses) {
    int way = below(&own, 8), flag = 0, done, *indices = NEW(int, count);
    MPI_Status *some = NEW(MPI_Status, count), *all = statuses ? statuses : MPI_STATUSES_IGNORE;
    /* MPICH 5.0.2 mishandles persistent requests in MPI_Testall and MPI_Request_get_status. */
    if (!ON_TUTTI && (way == 1 || way == 3)) way--;
    dawdle();
    if (way == 0) MPI_Waitall(count, requests, all);
    while (way == 1 && !flag) MPI_Testall(count, requests, &flag, all);
    if (way == 2 || way == 3) shuffle(&own, indices, count);
    for (int turn = 0; (way == 2 || way == 3) && turn < count; turn++) {
        int index = indices[turn];
        for (flag = way == 2; !flag;) MPI_Request_get_status(requests[index], &flag, MPI_STATUS_IGNORE);
        MPI_Wait(&requests[index], statuses ? &statuses[index] : MPI_STATUS_IGNORE);
    }
    while (way >= 4) {
        if (way == 4) MPI_Waitsome(count, requests, &done, indices, some);
        if (way == 5) MPI_Testsome(count, requests, &done, indices, some);
        if (way == 6) MPI_Waitany(count, requests, indices, some), flag = 1;
        if (way == 7) MPI_Testany(count, requests, indices, &flag, some);
        if (way >= 6) done = flag && *indices == MPI_UNDEFINED ? MPI_UNDEFINED : flag;
        if (done == MPI_UNDEFINED) break;
        for (int turn = 0; statuses && turn < done; turn++) statuses[indices[turn]] = some[turn];
    }
    free(indices), free(some);
}

void check_status(const MPI_Status *status, int source, int tag, long bytes) {
    MPI_Count seen;
    MPI_Get_count_c(status, MPI_BYTE, &seen);
    if (status->MPI_SOURCE != source || status->MPI_TAG != tag || seen != bytes)
        fail("a status has source %d, tag %d and %ld bytes, not %d, %d and %ld", status->MPI_SOURCE, status->MPI_TAG,
             (long)seen, source, tag, bytes);
}
