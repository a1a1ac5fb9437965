/* A libfabric.so.1 that puts the demands and whims of network hardware on top of the real library's tcp provider, and
 * aborts if they are not met. It wants every mode of registration, has a small limit on a transfer, refuses one
 * operation in three for the moment, and follows each injected message with a recording and a forgery of it.
 *
 *   REAL_LIBFABRIC     the library to build on
 *   STRICT_NO_PINNING  registers nothing but the first region, like a low `ulimit -l`
 *   STRICT_NO_LOCAL    registers nothing later for local use
 *   STRICT_NO_WAIT     has no descriptor to wait on
 *   STRICT_BREAK       fails the first remote read, through the queue of errors
 */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEMANDS = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT, LONGEST = 200000 };

#define REAL(function) ((typeof(&function))dlsym(dlopen(getenv("REAL_LIBFABRIC"), RTLD_NOW), #function))

/* Points an object at a copy of its operations, and keeps the real ones in real_NAME. */
#define WRAP(pointer, name) (real_##name = *(pointer), own_##name = *(pointer), (pointer) = &own_##name)
static struct fi_ops_fabric real_fabric, own_fabric;
static struct fi_ops_domain real_domain, own_domain;
static struct fi_ops_mr real_memory, own_memory;
static struct fi_ops_msg real_messages, own_messages;
static struct fi_ops_rma real_copies, own_copies;
static struct fi_ops_cq real_queue, own_queue;
static struct fi_ops real_endpoint, own_endpoint;

static struct fi_info *real_offer;
static int regions, registrations, reads, writes, operations;
static struct fi_cq_msg_entry broken;

typedef struct {
    struct fid_mr shown, *real;
    const char *start;
    size_t bytes;
    uint64_t access;
    int is_bound;
} Region;

static int close_region(struct fid *fid) {
    int code = fi_close(&((Region *)fid)->real->fid);
    return regions--, free(fid), code;
}

static int bind_region(struct fid *fid, struct fid *endpoint, uint64_t flags) {
    assert(endpoint->fclass == FI_CLASS_EP && !flags);
    return ((Region *)fid)->is_bound = 1, 0;
}

static int enable_region(struct fid *fid, int command, void *argument) {
    Region *region = (Region *)fid;
    assert(command == FI_ENABLE && !argument && region->is_bound);
    return region->shown.key = fi_mr_key(region->real), 0;
}

/* A key holds its region's address, from which a peer gets the offset that the real provider wants. */
static int register_memory(struct fid *domain, const void *start, size_t bytes, uint64_t access, uint64_t offset,
                           uint64_t wanted_key, uint64_t flags, struct fid_mr **made, void *context) {
    static struct fi_ops ops = {sizeof ops, close_region, bind_region, enable_region};
    int is_local = access & (FI_READ | FI_WRITE);
    if (registrations++ && (getenv("STRICT_NO_PINNING") || (is_local && getenv("STRICT_NO_LOCAL")))) return -FI_ENOMEM;
    Region *region = malloc(sizeof *region);
    *region = (Region){{{FI_CLASS_MR, context, &ops}, region, FI_KEY_NOTAVAIL}, NULL, start, bytes, access, 0};
    uint64_t key = (uintptr_t)start << 16 | (uint16_t)registrations;
    regions++, *made = &region->shown;
    return real_memory.reg(domain, start, bytes, access, offset, key, flags, &region->real, context);
}

/* Checks an operation's local memory, and says whether to refuse it this time. */
static int must_wait(const char *start, size_t bytes, Region *region, uint64_t access, void *context) {
    assert(region && region->shown.key != FI_KEY_NOTAVAIL && region->access & access && bytes <= LONGEST);
    assert(region->start <= start && start + bytes <= region->start + region->bytes);
    memset(context, 0x55, sizeof(struct fi_context2));
    return ++operations % 3 == 0;
}

static ssize_t receive(struct fid_ep *endpoint, void *start, size_t bytes, void *region, fi_addr_t peer, void *context) {
    if (must_wait(start, bytes, region, FI_RECV, context)) return -FI_EAGAIN;
    return real_messages.recv(endpoint, start, bytes, NULL, peer, context);
}

static ssize_t send_message(struct fid_ep *endpoint, const void *start, size_t bytes, void *region, fi_addr_t peer, void *context) {
    if (must_wait(start, bytes, region, FI_SEND, context)) return -FI_EAGAIN;
    return real_messages.send(endpoint, start, bytes, NULL, peer, context);
}

static ssize_t inject(struct fid_ep *endpoint, const void *start, size_t bytes, fi_addr_t peer) {
    enum { SEQUENCE = 24 };
    char forged[bytes];
    ssize_t code = ++operations % 3 ? real_messages.inject(endpoint, start, bytes, peer) : -FI_EAGAIN;
    memcpy(forged, start, bytes), forged[SEQUENCE]++;
    if (!code) real_messages.inject(endpoint, start, bytes, peer), real_messages.inject(endpoint, forged, bytes, peer);
    return code;
}

static ssize_t copy(struct fid_ep *endpoint, struct fi_msg_rma message, uint64_t flags, uint64_t access) {
    struct fi_rma_iov remote = *message.rma_iov;
    if (must_wait(message.msg_iov->iov_base, message.msg_iov->iov_len, *message.desc, access, message.context)) return -FI_EAGAIN;
    assert(remote.key != FI_KEY_NOTAVAIL && remote.addr >= remote.key >> 16);
    remote.addr -= remote.key >> 16, message.rma_iov = &remote, message.desc = NULL;
    return (access == FI_READ ? real_copies.readmsg : real_copies.writemsg)(endpoint, &message, flags);
}

static ssize_t read_remote(struct fid_ep *endpoint, const struct fi_msg_rma *message, uint64_t flags) {
    return reads++, copy(endpoint, *message, flags, FI_READ);
}

static ssize_t write_remote(struct fid_ep *endpoint, const struct fi_msg_rma *message, uint64_t flags) {
    assert(flags & FI_DELIVERY_COMPLETE);
    return writes++, copy(endpoint, *message, flags, FI_WRITE);
}

static int close_endpoint(struct fid *endpoint) {
    printf("%s reads, %s writes, %d regions left\n", reads ? "some" : "no", writes ? "some" : "no", regions);
    return real_endpoint.close(endpoint);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *offer, struct fid_ep **made, void *context) {
    real_offer->tx_attr->op_flags = offer->tx_attr->op_flags;
    int code = real_domain.endpoint(domain, real_offer, made, context);
    assert(!code);
    WRAP((*made)->msg, messages), own_messages.recv = receive, own_messages.send = send_message, own_messages.inject = inject;
    WRAP((*made)->rma, copies), own_copies.readmsg = read_remote, own_copies.writemsg = write_remote;
    WRAP((*made)->fid.ops, endpoint), own_endpoint.close = close_endpoint;
    return 0;
}

static ssize_t read_queue(struct fid_cq *queue, void *entries, size_t count) {
    if (!getenv("STRICT_BREAK") || !count) return real_queue.read(queue, entries, count);
    ssize_t read = real_queue.read(queue, entries, 1);
    if (read == 1) broken = *(struct fi_cq_msg_entry *)entries;
    return read == 1 && broken.flags & FI_READ ? -FI_EAVAIL : read;
}

static ssize_t read_error(struct fid_cq *queue, struct fi_cq_err_entry *entry, uint64_t flags) {
    if (!(broken.flags & FI_READ)) return real_queue.readerr(queue, entry, flags);
    return *entry = (struct fi_cq_err_entry){broken.op_context, broken.flags, .err = FI_EHOSTUNREACH}, 1;
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *wanted, struct fid_cq **made, void *context) {
    if (wanted->wait_obj != FI_WAIT_NONE && getenv("STRICT_NO_WAIT")) return -FI_ENOSYS;
    int code = real_domain.cq_open(domain, wanted, made, context);
    assert(!code);
    WRAP((*made)->ops, queue), own_queue.read = read_queue, own_queue.readerr = read_error;
    return 0;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *offer, struct fid_domain **made, void *context) {
    int code = real_fabric.domain(fabric, real_offer, made, context);
    assert(!code);
    WRAP((*made)->ops, domain), own_domain.endpoint = open_endpoint, own_domain.cq_open = open_queue;
    WRAP((*made)->mr, memory), own_memory.reg = register_memory;
    return 0;
}

int fi_fabric(struct fi_fabric_attr *wanted, struct fid_fabric **made, void *context) {
    int code = REAL(fi_fabric)(real_offer->fabric_attr, made, context);
    assert(!code);
    WRAP((*made)->ops, fabric), own_fabric.domain = open_domain;
    return 0;
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags, const struct fi_info *hints, struct fi_info **offer) {
    assert((hints->domain_attr->mr_mode & DEMANDS) == DEMANDS && hints->mode & FI_CONTEXT2);
    struct fi_info *modest = fi_dupinfo(hints);
    modest->domain_attr->mr_mode = 0;
    int code = REAL(fi_getinfo)(version, node, service, flags, modest, &real_offer);
    assert(!code);
    *offer = fi_dupinfo(real_offer);
    (*offer)->domain_attr->mr_mode = DEMANDS, (*offer)->mode = FI_CONTEXT2, (*offer)->ep_attr->max_msg_size = LONGEST;
    return 0;
}

struct fi_info *fi_dupinfo(const struct fi_info *info) { return REAL(fi_dupinfo)(info); }
void fi_freeinfo(struct fi_info *info) { REAL(fi_freeinfo)(info); }
const char *fi_strerror(int code) { return REAL(fi_strerror)(code); }
