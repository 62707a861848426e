# Usage: grid_engine.sh FOLDER. A one-node Grid Engine from Debian's packages in FOLDER, with GPUs that are only counted.
# shellcheck disable=SC2016
set -eu
node=$(uname -n) root=/var/lib/gridengine spool=/var/spool/gridengine
for package in "$1"/*.deb; do dpkg-deb --fsys-tarfile "$package" | tar -xC / --keep-directory-symlink --exclude ./lib; done
# It refuses a host whose name leads to loopback.
sed -i "s/^127.0.0.1 $node\$/192.0.2.1 $node/" /etc/hosts
printf 'sge_qmaster 6444/tcp\nsge_execd 6445/tcp\n' >>/etc/services
mkdir -p $root/default/common $spool/spooldb $spool/qmaster $spool/execd /run/gridengine
sed 's/^admin_user.*/admin_user none/' /usr/share/gridengine/default-bootstrap >$root/default/common/bootstrap
echo "$node" >$root/default/common/act_qmaster
sed -i 's/^mailer .*/mailer \/bin\/true/; s/^load_report_time.*/load_report_time 00:00:02/; s/flush_time=00:00:15/flush_time=00:00:01/' \
  /usr/share/gridengine/default-configuration
/usr/share/gridengine/scripts/init_cluster $root default $spool/spooldb root
sge_qmaster
timeout 60 sh -c "until qconf -as $node; do sleep 0.1; done"

# edited SHOW CHANGE SED: one of qconf's objects.
edited() {
  # shellcheck disable=SC2086
  qconf $1 | sed "$3" >/run/object
  qconf "$2" /run/object
}
edited -ssconf -Msconf 's/^schedule_interval.*/schedule_interval 0:0:1/; s/^\(flush_.*_sec\).*/\1 1/'
edited -sc -Mc '$a mem mem MEMORY <= YES YES 1G 0\ngpu gpu INT <= YES JOB 0 0\ntmpfs tmpfs MEMORY <= YES NO 0 0'
printf '%s\n' 'pe_name smp' 'slots 99' 'user_lists NONE' 'xuser_lists NONE' 'start_proc_args NONE' 'stop_proc_args NONE' \
  'allocation_rule $pe_slots' 'control_slaves FALSE' 'job_is_first_task TRUE' 'urgency_slots min' \
  'accounting_summary FALSE' 'qsort_args NONE' >/run/object
qconf -Ap /run/object
qconf -ah "$node" || :
sge_execd
timeout 60 sh -c "until qconf -mattr exechost complex_values mem=64G,gpu=2,tmpfs=100G $node; do sleep 0.1; done"
edited -sq -Aq "s/^qname.*/qname all.q/; s/^hostlist.*/hostlist $node/; s/^slots.*/slots 16/; s/^pe_list.*/pe_list smp/
  s/^load_thresholds.*/load_thresholds NONE/; s/^notify.*/notify 00:00:02/"
