// status: failure
// prints: libfabric
/* A job that cannot have the fabric that it asks for says so, whether the library or the provider is missing. */
#include "check.h"

int main(void) {
    setenv("TUTTI_TRANSPORTS", "ofi", 1), setenv("FI_PROVIDER", "absent", 1);
    start();
    return finish();
}
