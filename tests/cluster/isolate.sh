# Restarts the script that sources this in new network, process and mount namespaces. Nothing outside can reach what
# it starts there, and all of that ends with it. /run is empty and private, and $state is a folder in it.
# With --check as the argument, it only finds out whether that is allowed, and the programs in $needs are installed.
PATH=$PATH:/usr/sbin:/sbin
if [ $$ != 1 ]; then
    exec unshare --net --pid --uts --mount-proc --kill-child "$0" "$@"
fi
mount -t tmpfs -o mode=755 tmpfs /run
state=/run/cluster
mkdir "$state"
ip link set lo up
for program in $needs; do
    command -v "$program" >/dev/null || { echo "$program is not installed" >&2; exit 1; }
done
[ "$1" != --check ] || exit 0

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
