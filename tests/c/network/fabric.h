#include "pattern.h"
#include <dlfcn.h>

/* Has MPI use libfabric, with its tcp provider unless another is set. Without the library, the test is over. */
static inline void choose_fabric(void) {
    if (!dlopen("libfabric.so.1", RTLD_LAZY)) puts("skipped: libfabric is not installed"), exit(0);
    setenv("TUTTI_TRANSPORTS", "ofi", 1), setenv("FI_PROVIDER", "tcp", 0), setenv("FI_TCP_IFACE", "lo", 1);
}
