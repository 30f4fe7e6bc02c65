#!/usr/bin/env bash
# three-hosts.sh COMMAND... runs it on host1 of three, which plain mpirun spans over TCP.
# They are namespaces on a private network, and end with the command. It needs root and iproute2.
# `on HOST COMMAND` runs a command on another.
set -eu
if [[ ${INSIDE_HOSTS:-} != 1 ]]; then
  INSIDE_HOSTS=1 exec unshare --net --mount --pid --fork --kill-child --mount-proc "$0" "$@"
fi
mount -t tmpfs none /run
cp /etc/hosts /run/hosts
mount --bind /run/hosts /etc/hosts
cat >/run/on <<'END'
#!/usr/bin/env bash
exec nsenter --target "$(cat "/run/$1.pid")" --net --uts --ipc bash -c "${*:2}"
END
chmod +x /run/on
export PATH=$PATH:/run
ip link add switch up type bridge
for number in 1 2 3; do
  unshare --net --uts --ipc sleep infinity &
  echo $! >"/run/host$number.pid"
  until [[ $(<"/proc/$!/comm") == sleep ]]; do sleep 0.01; done
  ip link add "port$number" up master switch type veth peer name eth0 netns $!
  on "host$number" "hostname host$number && ip link set lo up &&
    ip address add 192.0.2.$number/24 dev eth0 && ip link set eth0 up"
  echo "192.0.2.$number host$number" >>/run/hosts
  echo "host$number slots=2" >>/run/hostfile
done
# Open MPI 4 reads the first of each pair, and 5 the second.
export OMPI_MCA_plm_rsh_agent=/run/on PRTE_MCA_plm_ssh_agent=/run/on \
  OMPI_MCA_orte_default_hostfile=/run/hostfile PRTE_MCA_prte_default_hostfile=/run/hostfile \
  OMPI_MCA_btl=self,vader,tcp OMPI_MCA_rtc=^hwloc
# Oversubscribing would put every rank on the first host.
unset OMPI_MCA_rmaps_base_oversubscribe PRTE_MCA_rmaps_default_mapping_policy
on host1 "${@@Q}"
