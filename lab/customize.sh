#!/bin/sh
# mmdebstrap runs this on the new root, $1, once its packages are in. $2 holds the lab's keys.
set -eu
root=$1 keys=$2

# The Ansible role has to install these itself, and the guest has no network.
mkdir -p "$root/srv/packages"
chroot "$root" apt-get install -qq --download-only --no-install-recommends \
    -o Dir::Cache::Archives=/srv/packages smartmontools sudo
chroot "$root" sh -c 'cd /srv/packages && dpkg-scanpackages . > Packages'
rm -f "$root"/etc/apt/sources.list.d/*
echo 'deb [trusted=yes] file:/srv/packages ./' > "$root/etc/apt/sources.list"

echo lab > "$root/etc/hostname"
echo '127.0.0.1 localhost lab' > "$root/etc/hosts"
: > "$root/etc/resolv.conf"
printf '[Match]\nType=ether\n[Network]\nAddress=10.0.2.15/24\n' > "$root/etc/systemd/network/lab.network"
chroot "$root" systemctl enable systemd-networkd
# Under emulation, work that starts by itself takes time from the scenarios.
chroot "$root" systemctl mask systemd-networkd-wait-online.service apt-daily.timer \
    apt-daily-upgrade.timer dpkg-db-backup.timer e2scrub_all.timer fstrim.timer getty.target
# These only log, mail and light LEDs. zed itself still faults disks and brings in spares.
rm "$root"/etc/zfs/zed.d/*.sh

rm -f "$root"/etc/ssh/ssh_host_*
install -m 0600 "$keys/host" "$root/etc/ssh/ssh_host_ed25519_key"
install -D -m 0600 "$keys/root.pub" "$root/root/.ssh/authorized_keys"
