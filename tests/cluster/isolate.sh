# Restarts the script that sources this in new network, process and mount namespaces. Nothing outside can reach what
# it starts there, and all of that ends with it. /run is empty and private, and $state is a folder in it.
if [ $$ != 1 ]; then
    exec unshare --net --pid --uts --mount-proc --kill-child "$0" "$@"
fi
PATH=$PATH:/usr/sbin:/sbin
mount -t tmpfs -o mode=755 tmpfs /run
state=/run/cluster
mkdir "$state"
ip link set lo up

# wait_for COMMAND...: until it succeeds. Shows the daemons' logs if it never does.
wait_for() {
    for _ in $(seq 600); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.1
    done
    echo "waited in vain for: $*" >&2
    tail "$state"/*.log >&2
    exit 1
}
