/* Garbage, forged greetings and silent callers on a rank's own port do no harm, before or while it is in use. */
// ranks: 3
#include "../pattern.h"
#include <netinet/in.h>
#include <sys/socket.h>

/* This process's TCP listener. */
static struct sockaddr_in own_port(void) {
    for (int file = 0;; file++) {
        struct sockaddr_in address;
        int listens = 0;
        CHECK(file < 100);
        getsockopt(file, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        if (listens && !getsockname(file, (void *)&address, &(socklen_t){sizeof address}) && address.sin_family == AF_INET)
            return address;
    }
}

static int call(struct sockaddr_in address) {
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(!connect(connection, (void *)&address, sizeof address));
    return connection;
}

int main(void) {
    static unsigned char noise[100000];
    setenv("TUTTI_TRANSPORTS", "tcp", 1);
    start();
    struct sockaddr_in address = own_port();
    CHECK_EQUAL(ntohl(address.sin_addr.s_addr), INADDR_LOOPBACK);
    for (int round = 0; round < 2; round++) {
        unsigned char record[80];
        int sum, forger = call(address), babbler = call(address);
        /* The challenge, turned into a greeting from the next rank. It lacks only the signature. */
        CHECK_EQUAL(recv(forger, record, sizeof record, MSG_WAITALL), sizeof record);
        record[16] = (rank + 1) % size, record[24] = 2;
        CHECK_EQUAL(send(forger, record, sizeof record, 0), sizeof record);
        CHECK(recv(forger, record, 1, 0) <= 0);
        fill(noise, sizeof noise, round), send(babbler, noise, sizeof noise, MSG_NOSIGNAL | MSG_DONTWAIT);
        for (int silent = 0; silent < 150; silent++) call(address);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
        CHECK_EQUAL(sum, 3);
    }
    return finish();
}
