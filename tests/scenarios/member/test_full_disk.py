"""A write that fails for want of room leaves the old file."""


def fill(host, folder):
    host.sh(f"cat /dev/zero >{folder}/filler 2>/dev/null || :")


def test_on_the_host_with_and_without_python(laptop, own_host):
    own_host.sh("mount -t tmpfs -o size=1m small /home")
    member = own_host.add_member()
    laptop.make_key("other")
    member.authorize((laptop.home / ".ssh/other.pub").read_text().strip())
    laptop.profile("extends: haas\nresources: [{block: ~/.bashrc, content: umask 007}]\n")
    before = {name: member.read(name) for name in (".bashrc", ".ssh/authorized_keys")}
    fill(own_host, "/home")

    run = laptop.setup(member, "lab.yml", key="~/.ssh/new", expect=1)

    assert run.having("drift") == {"ssh.authorized_key", "block:~/.bashrc"}
    assert all("No space left" in run.results[name]["detail"] for name in run.having("drift"))
    assert {name: member.read(name) for name in before} == before
    assert member.sh("find . -name '*labstrap-new'") == ""
    own_host.sh("rm /home/filler")
    laptop.repair(name="lab")


def test_on_the_laptop(local, own_host):
    # The command runs in the host's mount namespace, where a small disk can be mounted unseen.
    small = local.home / "small"
    small.mkdir()
    own_host.sh(f"mount -t tmpfs -o size=64k small {small}; echo precious >{small}/config; umount /root")
    fill(own_host, small)
    local.profile(
        "answers: {host: local, python: none}\nresources: [{block: ~/small/config, content: x, place: laptop}]"
    )

    run = local.execute(
        ["nsenter", "-t", str(own_host.pid), "-m", "-p", *local.argv("setup", local.folder / "lab.yml", "--yes")]
    )

    assert run.code == 1 and "No space left" in run.text, run
    assert own_host.sh(f"cd {small}; ls -A; cat config") == "config\nfiller\nprecious\n"
