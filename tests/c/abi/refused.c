/* An extension of MPICH's that Tutti does not offer resolves, and says so when it is called. */
// ranks: singleton
// abi: mpich
// flags: -Wl,-z,now
#include "../check.h"

int MPIX_Comm_revoke(MPI_Comm comm);
int MPIX_Query_hip_support(void);

int main(void) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    start();
    return_errors();
    CHECK_CLASS(MPIX_Comm_revoke(WORLD), MPI_ERR_UNSUPPORTED_OPERATION);
    MPI_Error_string(MPIX_Comm_revoke(WORLD), text, &length);
    CHECK(strstr(text, "MPIX_Comm_revoke: Tutti does not offer") && !MPIX_Query_hip_support());
    return finish();
}
