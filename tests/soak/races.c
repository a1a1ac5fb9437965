/* Many senders race for one receiver's wildcards. Any order is right that keeps each sender's own. */
#include "soak.h"
#include <pthread.h>
#include <stdatomic.h>

enum { MOST_EACH = 30, MOST_RECEIVERS = 3 };

typedef struct {
    Team *team;
    int tag, each;
    long longest;
    uint64_t key;
    atomic_int left, seen[MOST_RANKS][MOST_EACH];
} Race;

/* A message is its number, and then a pattern. */
static long make_message(const Race *race, int source, int number, char *message) {
    Dice dice = {mix(race->key + source, number)};
    long bytes = 1 + pick_bytes(&dice, race->longest - 1);
    make_pattern(message, bytes, dice.state);
    message[0] = number;
    return bytes;
}

static void *receive_some(void *argument) {
    Race *race = argument;
    char *message = malloc(race->longest), *expected = malloc(race->longest);
    int latest[MOST_RANKS] = {0};
    for (int left; (left = race->left--) > 0;) {
        MPI_Status status;
        MPI_Message matched;
        if (mix(race->key, left) % 2) {
            MPI_Recv(message, race->longest, MPI_BYTE, MPI_ANY_SOURCE, race->tag, race->team->comm, &status);
        } else {
            MPI_Mprobe(MPI_ANY_SOURCE, race->tag, race->team->comm, &matched, &status);
            MPI_Mrecv(message, race->longest, MPI_BYTE, &matched, &status);
        }
        int source = status.MPI_SOURCE, number = message[0];
        CHECK(source >= 0 && source < count_peers(race->team, race->team->me));
        CHECK(number >= latest[source] && number < race->each && race->seen[source][number]++ == 0);
        latest[source] = number;
        long bytes = make_message(race, source, number, expected);
        check_status(&status, source, race->tag, bytes);
        CHECK(memcmp(message, expected, bytes) == 0);
    }
    free(message), free(expected);
    return NULL;
}

void races(Team *team, Dice *dice) {
    Race race = {team, reserve_tags(team)};
    race.each = 1 + below(dice, MOST_EACH), race.longest = 1 + pick_bytes(dice, 300000), race.key = roll(dice);
    int receiver = below(dice, team->size), first = first_peer(team, receiver), count = 0;
    bool sends = team->me >= first && team->me < first + count_peers(team, receiver);
    char *messages = malloc(race.each * race.longest);
    MPI_Request requests[MOST_EACH];
    for (int number = 0; sends && number < race.each; number++) {
        char *message = messages + number * race.longest;
        long bytes = make_message(&race, rank_of(team, team->me), number, message);
        if (team->me != receiver && one_in(&own, 2))
            MPI_Send(message, bytes, MPI_BYTE, rank_of(team, receiver), race.tag, team->comm);
        else MPI_Isend(message, bytes, MPI_BYTE, rank_of(team, receiver), race.tag, team->comm, &requests[count++]);
        dawdle();
    }
    if (team->me == receiver) {
        pthread_t others[MOST_RECEIVERS];
        int helpers = has_threads ? below(&own, MOST_RECEIVERS) : 0;
        race.left = race.each * count_peers(team, receiver);
        for (int helper = 0; helper < helpers; helper++) pthread_create(&others[helper], NULL, receive_some, &race);
        receive_some(&race);
        for (int helper = 0; helper < helpers; helper++) pthread_join(others[helper], NULL);
    }
    complete(count, requests, NULL);
    free(messages);
}
