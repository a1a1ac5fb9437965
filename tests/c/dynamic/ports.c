// ranks: 2 5
/* The even and the odd ranks of one job meet at a published port, and ranks 0 and 1 over a socket. */
#include "communicator/members.h"
#include <sys/socket.h>
#include <sys/un.h>

static void meet_at_port(MPI_Comm side, List local, List remote) {
    char port[MPI_MAX_PORT_NAME] = "", found[MPI_MAX_PORT_NAME] = "";
    MPI_Comm inter;
    MPI_Info impatient;
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port), MPI_Publish_name("a service", MPI_INFO_NULL, port);
    MPI_Barrier(WORLD);
    if (rank == 1) MPI_Lookup_name("a service", MPI_INFO_NULL, found);

    /* A caller who gave up does not use up an accept. */
    MPI_Info_create(&impatient), MPI_Info_set(impatient, "timeout", "0.01");
    if (rank % 2) CHECK_CLASS(MPI_Comm_connect(found, impatient, 0, side, &inter), MPI_ERR_PORT);
    MPI_Info_free(&impatient), MPI_Barrier(WORLD);
    for (int twice = 0; twice < 2; twice++) {
        if (rank % 2) MPI_Comm_connect(rank == 1 ? found : NULL, MPI_INFO_NULL, 0, side, &inter);
        else MPI_Comm_accept(rank == 0 ? port : NULL, MPI_INFO_NULL, 0, side, &inter);
        check_sides(inter, local, remote);
    }

    if (rank == 0) CHECK(!MPI_Unpublish_name("a service", MPI_INFO_NULL, port) && !MPI_Close_port(port));
    MPI_Barrier(WORLD);
    if (rank % 2) CHECK_CLASS(MPI_Comm_connect(found, MPI_INFO_NULL, 0, side, &inter), MPI_ERR_PORT);
    else CHECK_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, side, &inter), MPI_ERR_PORT);
    CHECK(inter == MPI_COMM_NULL);
    CHECK_CLASS(MPI_Comm_connect("not a port", MPI_INFO_NULL, 0, side, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Close_port(port), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Lookup_name("a service", MPI_INFO_NULL, found), MPI_ERR_NAME);
}

static void join_over_socket(void) {
    struct sockaddr_un address = {AF_UNIX, "join.socket"};
    int end = socket(AF_UNIX, SOCK_STREAM, 0);
    char byte = 'a' + rank;
    MPI_Comm inter;
    if (rank == 0) CHECK(!bind(end, (void *)&address, sizeof address) && !listen(end, 1));
    MPI_Barrier(WORLD);
    if (rank > 1) return;
    if (rank == 0) end = accept(end, NULL, NULL), unlink(address.sun_path);
    else CHECK(!connect(end, (void *)&address, sizeof address));
    MPI_Comm_join(end, &inter);
    CHECK(write(end, &byte, 1) == 1 && read(end, &byte, 1) == 1 && byte == 'b' - rank);
    check_sides(inter, (List){1, {rank}}, (List){1, {1 - rank}});
    close(end);
    CHECK_CLASS(MPI_Comm_join(socket(AF_UNIX, SOCK_STREAM, 0), &inter), MPI_ERR_ARG);
}

int main(void) {
    MPI_Comm side;
    start(), return_errors();
    MPI_Comm_split(WORLD, rank % 2, 0, &side);
    meet_at_port(side, stepping(rank % 2, 2, 0, size), stepping(1 - rank % 2, 2, 0, size));
    join_over_socket();
    return finish();
}
