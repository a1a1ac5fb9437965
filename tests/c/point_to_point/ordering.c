/* Messages of all sizes from several senders keep each sender's order, through full channels and new rings. */
// ranks: 2 5
// flags: -O2
// settings: TUTTI_TRANSPORTS=tcp
#include "../pattern.h"

enum { MESSAGES = 1500, MOST = 300000 };

static int length_of(int number) { return number % 97 == 0 ? MOST : number % 13 == 0 ? 20000 + number : number % 100; }

int main(void) {
    start();
    if (rank > 0) {
        static MPI_Request sends[MESSAGES];
        static char *messages[MESSAGES];
        for (int i = 0; i < MESSAGES; i++) {
            char *message = messages[i] = malloc(length_of(i));
            fill(message, length_of(i), i + rank);
            MPI_Isend(message, length_of(i), MPI_BYTE, 0, i % 7, WORLD, &sends[i]);
        }
        MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
        for (int i = 0; i < MESSAGES; i++) free(messages[i]);
    } else {
        static char message[MOST];
        int next[8] = {0};
        usleep(20000);
        for (int i = 0; i < (size - 1) * MESSAGES; i++) {
            MPI_Status status;
            int source = i % 3 == 0 && next[1] < MESSAGES ? 1 : MPI_ANY_SOURCE;
            MPI_Recv(message, MOST, MPI_BYTE, source, MPI_ANY_TAG, WORLD, &status);
            int number = next[status.MPI_SOURCE]++;
            CHECK_EQUAL(status.MPI_TAG, number % 7);
            CHECK_EQUAL(count_of(&status, MPI_BYTE), length_of(number));
            check_filled(message, length_of(number), number + status.MPI_SOURCE);
        }
    }
    return finish();
}
