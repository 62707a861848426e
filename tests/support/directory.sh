# Usage: directory.sh FOLDER PORT [server]. Joins a test host to OpenLDAP through nslcd, from Debian's packages in FOLDER.
set -eu
address=ldap://127.0.0.1:$2
mkdir -p /run/unpacked /run/nslcd
for package in "$1"/*.deb; do dpkg-deb -x "$package" /run/unpacked; done
cp -a /run/unpacked/usr /run/unpacked/etc /
cp -a /run/unpacked/lib /usr
ldconfig
if [ -n "${3-}" ]; then
  mkdir -p /var/lib/ldap
  cat >/etc/ldap/slapd.conf <<END
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
modulepath /usr/lib/ldap
moduleload back_mdb
database mdb
suffix o=lab
rootdn cn=admin,o=lab
rootpw directory
directory /var/lib/ldap
END
  printf 'dn: o=lab\nobjectClass: organization\n' | slapadd -f /etc/ldap/slapd.conf
  slapd -f /etc/ldap/slapd.conf -h "$address"
fi
printf 'uri %s\nbase o=lab\ncache dn2uid off\n' "$address" >/etc/nslcd.conf
chmod 600 /etc/nslcd.conf
sed -i -E 's/^(passwd|group|shadow):.*/\1: files ldap/' /etc/nsswitch.conf
sed -i '1i auth sufficient pam_ldap.so minimum_uid=100000' /etc/pam.d/sshd
nslcd </dev/null >/dev/null 2>&1
