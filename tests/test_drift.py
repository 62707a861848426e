"""Every way in which a resource can break is named exactly and mended; ordinary life raises no alarm."""

import shlex

from support import packages, runai
from support.host import HOMES

_RESOURCES = """
  - {{id: {0}-directory, place: {0}, directory: ~/runs, mode: "750", group: {1}}}
  - {{id: {0}-file, place: {0}, file: ~/paths.env, content: "A=1\\n", mode: "640", group: {1}}}
  - {{id: {0}-link, place: {0}, link: ~/data, to: /usr}}
  - {{id: {0}-block, place: {0}, block: ~/.inputrc, content: set bell-style none}}"""
LAB = "name: lab\nextends: haas\nresources:" + _RESOURCES.format("laptop", "adm") + _RESOURCES.format("remote", "lab")
# Each row breaks several resources at once, each in one way. Run in the home of its place.
OWN = {
    "removed": {"directory": "rmdir runs", "file": "rm paths.env", "link": "rm data", "block": "rm .inputrc"},
    "edited": {"file": "echo B >>paths.env", "link": "ln -sfn /etc data", "block": "sed -i s/none/loud/ .inputrc"},
    "mode": {"directory": "chmod 777 runs", "file": "chmod 666 paths.env", "block": ": >.inputrc"},
    "group": {"directory": "chgrp $(id -g) runs", "file": "chgrp $(id -g) paths.env"},
    "type": {
        "directory": "rmdir runs; touch runs",
        "file": "rm paths.env; mkdir paths.env",
        "link": "rm data; echo x >data",
    },
}
SETTINGS = ".config/Code/User/settings.json"
BUILT_IN = [
    (
        {
            "ssh.key": "chmod 644 .ssh/id_ed25519",
            "ssh.sockets": "chmod 777 .ssh/labstrap",
            "ssh.host_entry": "echo '  ForwardAgent yes' >>.ssh/labstrap/lab.conf",
            "ssh.config_mode": "chmod 666 .ssh/config",
            "vscode.settings": f"echo '{{}}' >{SETTINGS}",
            "vscode.extension": "rm -r .vscode/extensions/*",
        },
        {
            "ssh.home_mode": "chmod g+w .",
            "ssh.authorized_keys_mode": "chmod 666 .ssh/authorized_keys",
            "caches.cache": "rm .cache; mkdir .cache; touch .cache/new",
            "caches.conda": "ln -sfn /tmp/nowhere .conda",
            "git.name": "git config --global user.name Eve",
            "modules.modulefile": "echo x >>modulefiles/work.lua",
            "jobs.cpu": "rm jobs/lab/cpu.sbatch",
        },
    ),
    (
        {
            "ssh.key": "rm .ssh/id_ed25519.pub",
            "ssh.host_entry": "rm .ssh/labstrap/lab.conf",
            "ssh.include": ": >.ssh/config",
            "vscode.settings": f"rm {SETTINGS}",
        },
        {
            "ssh.authorized_key": ": >.ssh/authorized_keys",
            "ssh.folder_mode": "chmod 777 .ssh",
            "caches.cache": "rm .cache",
            "caches.conda": "rmdir $FOLDER/.conda",
            "git.repository": "rm -rf $FOLDER/project",
            "modules.shell": "sed -i '/>>> labstrap/,/<<< labstrap/d' .bashrc",
            "python.env": "rm -r $FOLDER/*/*/work/lib/*/site-packages/tiny*",
        },
    ),
    (
        {
            "ssh.known_host": ": >.ssh/known_hosts",
            "ssh.include": "sed -i '1i User nobody' .ssh/config",
            "ssh.host_entry": "chmod 666 .ssh/labstrap/lab.conf",
        },
        {"home.directory": "chgrp $(id -g) $FOLDER", "git.email": "git config --global --unset user.email"},
    ),
    ({}, {"home.directory": "chmod 777 $FOLDER", "python.env": "rm $FOLDER/*/*/work/bin/python*"}),
]


def break_and_mend(laptop, member, on_laptop, on_host):
    assert laptop.execute(["sh", "-ec", "\n".join(on_laptop.values())], cwd=laptop.home).code == 0
    member.sh("\n".join([f"FOLDER={member.folder}", *on_host.values()]))
    found = laptop.check(expect=1)
    assert found.having("drift") == {*on_laptop, *on_host}
    assert not found.having("unknown") | found.having("waiting")
    laptop.repair(name="lab")
    laptop.check()


def test_a_labs_own_resources(laptop, member):
    laptop.profile(LAB)
    laptop.setup(member, "lab.yml")
    for row in OWN.values():
        break_and_mend(
            laptop, member, *({f"{place}-{kind}": how for kind, how in row.items()} for place in ("laptop", "remote"))
        )
    assert member.read("data.displaced") == "x\n"

    # Only root can give something back to its owner.
    member.host.sh(f"chown root {member.home}/runs {member.home}/paths.env")
    assert laptop.check(expect=4).having("waiting") == {"remote-directory", "remote-file"}
    for line in (line for each in laptop.check(expect=4).results.values() for line in each["next"].splitlines()):
        member.host.sh(line if line.strip().startswith("chown") else ":")
    laptop.check()
    laptop.execute(["chown", "1", laptop.home / "runs", laptop.home / "paths.env"])
    assert laptop.check(expect=None).having("waiting") == {"laptop-directory", "laptop-file"}


def test_the_built_in_resources_and_ordinary_life(laptop, member):
    laptop.install_editor()
    laptop.profile("name: lab\nextends: haas\n")
    packages.offer_packages(member, tiny="1.0", extra="2.0")
    answers = {
        "python": "venv",
        "packages": "tiny",
        "vscode": "yes",
        "scheduler": "slurm",
        "git_name": "Ada",
        "git_email": "ada@example.org",
    }
    laptop.setup_with_share(member, "lab.yml", repo=packages.make_repository(member, README="x"), **answers)
    for on_laptop, on_host in BUILT_IN:
        break_and_mend(laptop, member, on_laptop, on_host)

    life = f"""module load work; pip install -q extra; echo 'alias ll=ls' >>.bashrc; sed -i '1i # mine' .bashrc
        echo {shlex.quote(laptop.make_key("second"))} >>.ssh/authorized_keys; git config --global core.editor vi
        echo '# tuned' >>jobs/lab/cpu.sbatch; mkdir .cache/pip2; cd {member.folder}; chmod 700 .
        cd project; echo y >README; git checkout -qb work"""
    assert laptop.ssh("lab", f"set -e; {life}").code == 0
    at_home = f"""printf 'Host other\\n  User me\\n' >>.ssh/config; sed -i '1i # my hosts' .ssh/config
        ssh-keygen -H -f .ssh/known_hosts
        sed -i '1a // mine\\n"editor.fontSize": 15,' {SETTINGS}
        mv .vscode/extensions/* .vscode/extensions/ms-vscode-remote.remote-ssh-2.0.0"""
    assert laptop.execute(["sh", "-ec", at_home], cwd=laptop.home).code == 0
    laptop.setup(member, "haas", homes=HOMES, group="lab", vscode="yes")
    assert {each["status"] for each in laptop.check().results.values()} == {"ok"}


def test_a_machines_resources(admin, make_bare_host):
    node = make_bare_host()
    admin.roster(
        *({"user": user, "key": admin.key, "sudo": "yes", "groups": "gpu", "shell": "bash"} for user in "abcd")
    )
    admin.provision(node)
    for row in (
        {
            "machine.motd": "rm /etc/motd.d/*",
            "machine.lmod_bash": "sed -i 1,3d /etc/bash.bashrc",
            "machine.module:vision": "chmod 600 /opt/modulefiles/vision.lua",
            "data.datasets": "setfacl -k /mnt/lab/datasets",
            "data.models": "chgrp root /mnt/lab/models",
            "members.a.account": "usermod -s /bin/sh a",
            "members.b.account": "gpasswd -d b gpu",
            "members.c.account": "echo '# x' >>/etc/sudoers.d/labstrap-vision+c",
            "members.d.account": "usermod -e 2020-01-01 d",
            "members.a.keys": "rm /home/a/.ssh/authorized_keys",
            "members.b.keys": "chmod 777 /home/b",
            "members.c.caches": "rm /home/c/.cache",
            "members.d.home": f"chown root {HOMES}/d",
        },
        {
            "machine.packages": "dpkg --purge --force-depends rsync",
            "machine.lmod": "echo : >>/etc/profile.d/zz-labstrap.sh",
            "members.a.home": f"chmod 777 {HOMES}/a",
            "members.b.home": f"chgrp root {HOMES}/b",
            "members.c.home": f"rm -r {HOMES}/c",
            "members.d.account": "userdel d",
        },
    ):
        node.sh("\n".join(row.values()))
        assert admin.check(expect=1).having("drift") == set(row)
        admin.repair()
        admin.check()


def test_the_cluster_clients_resources(laptop, kube, project):
    runai.on_laptop(laptop, runai.answers(laptop, kube, project))
    for name, how in (
        ("kube.config", "chmod 644 .kube/config"),
        ("kube.config", "kubectl config delete-cluster caas"),
        ("kube.project", "kubectl config set-context rcp --namespace elsewhere"),
    ):
        assert laptop.execute(["sh", "-ec", how], cwd=laptop.home).code == 0
        assert laptop.check("--only", "laptop", expect=1).having("drift") == {name}
        runai.on_laptop(laptop, {})
    laptop.execute(["kubectl", "config", "set-credentials", "runai-user", f"--token={project.token}"])
    laptop.execute(["kubectl", "config", "set-cluster", "mine", "--server=https://127.0.0.1:1"])
    laptop.check("--only", "laptop")
