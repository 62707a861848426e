"""A real MIT KDC on a test host, whose sshd then takes tickets."""

from support.host import PASSWORD
from support.needs import free_port, need, wait_for

REALM = "LAB.TEST"
_CONFIG = """[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1
[realms]
{realm} = {{
kdc = 127.0.0.1:{port}
}}
[kdcdefaults]
kdc_listen = 127.0.0.1:{port}
kdc_tcp_listen = 127.0.0.1:{port}
"""


def start(member, laptop):
    """The member can then log in only with a ticket, which their password gets."""
    need("krb5kdc", "kinit")
    host, config = member.host, _CONFIG.format(realm=REALM, port=free_port())
    host.sh("tee /etc/krb5.conf >/etc/krb5kdc/kdc.conf", stdin=config.encode())
    host.sh(f"""kdb5_util create -s -P master >/dev/null
        kadmin.local addprinc -pw {PASSWORD} {member.name}
        kadmin.local addprinc -randkey host/127.0.0.1
        kadmin.local ktadd host/127.0.0.1 >/dev/null
        krb5kdc
        printf '%s\\n' 'GSSAPIAuthentication yes' 'GSSAPIStrictAcceptorCheck no' 'PasswordAuthentication no' \\
          >/etc/ssh/sshd_config.d/labstrap-kerberos.conf
        kill -HUP $(cat /run/sshd.pid)""")
    wait_for(lambda: host.log().count("listening") > 1, "sshd")
    (laptop.folder / "krb5.conf").write_text(config)
    laptop.env |= {"KRB5_CONFIG": f"{laptop.folder}/krb5.conf", "KRB5CCNAME": f"FILE:{laptop.folder}/tickets"}


def get_ticket(laptop, member, *flags):
    assert (done := laptop.execute(["kinit", *flags, member.name], stdin=None, input=PASSWORD)).code == 0, done
