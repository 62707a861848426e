"""Logins that expire: a ticket from a real KDC on the laptop, and a real grid proxy on the host."""

import json

from support import kerberos
from support.host import PASSWORD
from support.needs import ROOT, need, wait_for
from support.terminal import Terminal

# A stand-in for the experiment's build tool, which comes with its software.
_CMS_SETUP = 'export PATH="$HOME/cms:$PATH"\n'
_SCRAM = '#!/bin/sh\n[ "$1 $2" = "project CMSSW" ] && mkdir "$3"\n'
_CERTIFICATE = """umask 077; mkdir -p nobackup .globus; cd .globus
new="openssl req -x509 -newkey rsa:2048 -days 9"
$new -nodes -subj /O=Lab/CN=Authority -keyout ca.key -out ca.pem
$new -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext keyUsage=digitalSignature,keyEncipherment \\
  -passout pass:open-sesame -subj /O=Lab/CN=Ada -keyout userkey.pem -out usercert.pem
cp ca.pem "$(openssl x509 -hash -noout -in ca.pem).0"; : >../.rnd"""


def doctors_last(laptop, name, expect):
    return json.loads(laptop.json("doctor", name, expect=expect).out)["results"][-1]


def test_kerberos_and_a_proxy_on_the_host_from_setup_to_remove(laptop, own_host):
    need("voms-proxy-init")
    member = own_host.add_member()
    kerberos.start(member, laptop)
    member.sh(_CERTIFICATE)
    member.write("cms/setup.sh", _CMS_SETUP)
    member.write("cms/scram", _SCRAM, "755")
    member.sh("echo 'export X509_CERT_DIR=~/.globus X509_USER_PROXY=~/proxy MINE=read' >>.profile")
    answers = {"realm": kerberos.REALM, "cms_setup": f"{member.home}/cms/setup.sh", "voms": "-valid 12:00"}
    flags = laptop.answer_flags(member, done="certificate,github", git_name="Ada", **answers)
    example = ROOT / "examples/cmslpc.yml"
    assert "$ kinit -f" in laptop.run("setup", example, "--dry-run", *flags, expect=1).out and not member.connections()

    terminal = Terminal(laptop, "setup", example, "--yes", *flags)
    terminal.answer(f"Password for {member.name}@", PASSWORD)
    terminal.answer("pass phrase", "open-sesame")
    assert terminal.exit_code() == 0, terminal.text
    assert member.logins() == ["gssapi-with-mic"] and not member.file(".ssh/authorized_keys").exists
    assert member.file(f"nobackup/{member.name}/CMSSW_13_0_13").is_directory
    job = "klist -s && voms-proxy-info -identity && echo $MINE"
    assert laptop.run("run", "cmslpc", "--project", "none", "--", "sh", "-c", job).out == "/O=Lab/CN=Ada\nread\n"
    assert {each["status"] for each in laptop.check().results.values()} == {"ok"}

    kerberos.get_ticket(laptop, member, "-l", "1s")
    wait_for(lambda: laptop.execute(["klist", "-s"]).code, "the ticket to expire")
    member.sh("rm proxy")
    checked = laptop.check().results
    assert "Kerberos ticket has expired" in checked["ssh.renewal"]["detail"]
    assert "grid proxy has expired" in checked["ssh.renewal.proxy"]["detail"]
    terminal = Terminal(laptop, "doctor", "cmslpc")
    assert terminal.exit_code() == 4 and "has expired" in terminal.text and "Password" not in terminal.text

    terminal = Terminal(laptop, "login", "cmslpc")
    terminal.answer(f"Password for {member.name}@", PASSWORD)
    terminal.answer("pass phrase", "open-sesame")
    assert terminal.exit_code() == 0 and not laptop.check().having("warning")
    assert len(member.logins()) == 2, "only a new login gives the host the new ticket"

    laptop.close_connections()
    laptop.execute(["kdestroy"])
    assert "has expired" in laptop.check(expect=3).results["ssh.login"]["detail"] and len(member.logins()) == 2
    assert "`kinit -f" in laptop.run("login", "cmslpc", expect=4).text
    kerberos.get_ticket(laptop, member)
    laptop.json("remove", "cmslpc", "--yes")
    assert not member.file(".bash_profile").exists and not list(laptop.home.glob(".ssh/labstrap/*.conf"))


def test_a_ticket_needs_no_proof_in_the_profile_and_its_lack_is_named(laptop, own_host):
    member = own_host.add_member()
    kerberos.start(member, laptop)
    keys = {"name": "lab", "ssh_options": {"GSSAPIAuthentication": "yes"}}
    laptop.profile(json.dumps(keys | {"login": {"renew": "kinit {{ user }}"}}))
    typed = {"stdin": None, "input": f"{PASSWORD}\n"}
    laptop.run("setup", "lab.yml", "--yes", *laptop.answer_flags(member, key="none"), **typed)
    assert laptop.check().results["ssh.renewal"]["status"] == "ok"

    laptop.profile(json.dumps(keys))
    laptop.repair(
        "--set", "key=~/.ssh/new", "--set", "second_factor=no", "--set", "skip=ssh.authorized_key", name="lab"
    )
    assert doctors_last(laptop, "lab", 0)["status"] == "ok"
    laptop.close_connections()
    laptop.execute(["kdestroy"])
    cause = doctors_last(laptop, "lab", 4)
    assert cause["id"] == "doctor.login_expired" and "Kerberos ticket" in cause["detail"] and "kinit" in cause["next"]
