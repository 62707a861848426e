"""Many members, and many hosts."""

import re

from bench import LABSTRAP, measure, median, playbook, stage, times
from member import Work
from support.admin import PROFILE, Admin
from support.host import HOMES

_PACKAGES = ["python3", "python3-venv", "git", "curl", "ca-certificates", "bzip2", "rsync", "acl", "lmod"]


def _lab(laptop, count):
    admin = Admin(laptop)
    admin.profile("  caches: [.cache]\n  gid: 5000\n", PROFILE)
    members = [{"user": f"u{n}", "uid": 30000 + n, "key": admin.key} for n in range(count)]
    admin.roster(*members)
    return admin, members


def _member_tasks(members):
    owned = {"owner": "{{ item.user }}", "group": "vision"}
    folder = f"{HOMES}/{{{{ item.user }}}}"
    looped = [
        {
            "user": {
                "name": "{{ item.user }}",
                "uid": "{{ item.uid }}",
                "group": "vision",
                "password": "*",
                "shell": "/bin/bash",
            }
        },
        {"file": {"path": folder, "state": "directory", "mode": "0755", **owned}},
        {"file": {"path": f"{folder}/.cache", "state": "directory", **owned}},
        {"file": {"path": "/home/{{ item.user }}/.cache", "src": f"{folder}/.cache", "state": "link", **owned}},
        {
            "lineinfile": {
                "path": "/home/{{ item.user }}/.ssh/authorized_keys",
                "line": "{{ item.key }}",
                "create": True,
                "mode": "0600",
                **owned,
            }
        },
    ]
    return [{"group": {"name": "vision", "gid": 5000}}, *(task | {"loop": members} for task in looped)]


def _verify(host, count):
    host.sh(f"""for n in $(seq 0 {count - 1}); do
        test "$(stat -L -c %u:%g /home/u$n/.cache {HOMES}/u$n | uniq)" = $((30000 + n)):5000
        test -L /home/u$n/.cache; grep -q ssh-ed25519 /home/u$n/.ssh/authorized_keys; done; id u{count - 1}""")


def _provisioned(count):
    """Seconds and megabytes, including the login and the machine's own part."""
    with stage(bare=True) as (laptop, (host,)):
        admin, _ = _lab(laptop, count)
        arguments = admin.arguments(host)
        seconds, _, megabytes = measure(laptop, [LABSTRAP, *arguments])
        _verify(host, count)
        return seconds, megabytes


def members():
    ours = median(3, lambda: _provisioned(100)[0])
    with stage(bare=True) as (laptop, (host,)):
        admin, people = _lab(laptop, 100)
        admin.provision(host, flags=["--set", "skip=machine,members,data"])
        argv, env = playbook(laptop, laptop.sockets(), _member_tasks(people))
        theirs = measure(laptop, argv, env=env)[0]
        _verify(host, 100)
    yield "Provision 100 members: a looped playbook, labstrap", theirs, ours, times(theirs / ours)


def _checked(count, with_ansible):
    with stage(count, bare=True) as (laptop, machines):
        admin, people = _lab(laptop, 2)
        measure(laptop, [LABSTRAP, *admin.arguments(*machines)])
        machines[-1].sh("chmod 600 /etc/motd.d/*")
        ours = median(3, lambda: measure(laptop, [LABSTRAP, "check"], expect=1)[0])
        assert "1 drift" in measure(laptop, [LABSTRAP, "check"], expect=1)[1]
        if not with_ansible:
            return ours, 0.0
        files = ["/etc/profile.d/zz-labstrap.sh", "/opt/modulefiles/vision.lua", "/etc/motd.d/labstrap-vision-machines"]
        tasks = [{"command": f"dpkg-query -W {' '.join(_PACKAGES)}", "check_mode": False, "changed_when": False}]
        tasks += [{"copy": {"dest": path, "content": machines[0].sh(f"cat {path}"), "mode": "0644"}} for path in files]
        tasks += [
            {"lineinfile": {"path": path, "line": "# >>> labstrap modules >>>"}}
            for path in ("/etc/bash.bashrc", "/etc/zsh/zshenv")
        ]
        tasks += [
            {"file": {"path": f"/mnt/lab/{name}", "state": "directory", "group": "vision", "mode": "2775"}}
            for name in ("datasets", "models")
        ]
        argv, env = playbook(laptop, laptop.sockets(), tasks + _member_tasks(people))
        theirs, said, _ = measure(laptop, [*argv, "--check"], env=env)
        changed = sorted(map(int, re.findall(r"changed=(\d+) ", said)))
        assert len(changed) == count and changed[-1] == changed[-2] + 1 == changed[0] + 1, said[-3000:]
        return ours, theirs


def hosts():
    ours, theirs = _checked(50, with_ansible=True)
    few = _checked(5, with_ansible=False)[0]
    yield "Check 50 hosts: Ansible's check mode, labstrap", theirs, ours, times(theirs / ours)
    yield "Check 5 and 50 hosts", few, ours, times(ours / few)


def scaling():
    applies, checks = [], []
    for size in (1, 10):
        with stage() as (laptop, (host,)):
            work = Work(laptop, host, size)
            applies.append(median(3, lambda work=work: work.applying([LABSTRAP, "setup", "lab", "--yes"])))
            checks.append(median(3, lambda: measure(laptop, [LABSTRAP, "check"])[0]))
    yield "Check 30 and 300 resources", *checks, times(checks[1] / checks[0])
    yield "Apply 30 and 300 resources", *applies, times(applies[1] / applies[0])
    (few, _), (many, megabytes) = _provisioned(200), _provisioned(2000)
    yield "Provision 200 and 2,000 members", few, many, f"{times(many / few)}, in {megabytes:.0f} MB"
