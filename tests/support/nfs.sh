#!/bin/sh
# The first process of a User-Mode Linux guest that is both NFS server and client.
# $DIR and $ADDRESS come from the kernel's line.
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
umask 022
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p /run/sshd /run/lock /run/kernel/lib /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
ln -s /usr/lib/uml/modules /run/kernel/lib/modules
modprobe -d /run/kernel -a overlay quota_v2 nfsd nfsv3 nfsv4
for tree in etc var opt; do
  mkdir "/run/$tree.up" "/run/$tree.work"
  mount -t overlay overlay -o "lowerdir=/$tree,upperdir=/run/$tree.up,workdir=/run/$tree.work" "/$tree"
done
cp "$DIR/hostkey" "$DIR/key.pub" /run
for tree in /tmp /var/tmp /dev/shm; do mount -t tmpfs tmpfs $tree; done
for tree in /mnt /home /root; do mount -t tmpfs -o mode=755 tmpfs $tree; done
install -D -m 600 /run/key.pub /root/.ssh/authorized_keys
hostname "test-nfs${ADDRESS##*.}"
ip link set lo up
ip address add "$ADDRESS/24" dev vec0
ip link set vec0 up

mount -o usrquota /dev/ubda /srv
mkdir /srv/export
echo '/srv/export -rw,root_squash,no_subtree_check,fsid=0 127.0.0.1 10.231.0.0/24' >/etc/exports
mount -t nfsd nfsd /proc/fs/nfsd
rpcbind
exportfs -ra
rpc.mountd
rpc.statd
rpc.nfsd --grace-time 10 --lease-time 10 4
/usr/sbin/sshd -f /dev/null -h /run/hostkey -o "ListenAddress=$ADDRESS" -E /run/sshd.log
while :; do sleep 3600 & wait $!; done
