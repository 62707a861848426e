"""Running `profile test`, and seeing that it leaves every file as it was."""

STEPS = ["ssh.login", "test.setup", "test.job", "test.check", "test.remove", "test.clean"]
SCHEDULE = {"timer": "cron", "minutes": 360, "channels": ["mail"], "tests": ["lab"]}


def files(laptop, member):
    """List the laptop's home, the member's home, and all that is theirs on the shares."""
    listing = "-printf '%p %y %m %g %l' -type f -printf ' %T@ %s' , -printf '\\n'"
    theirs = f"find {member.home} /mnt/ \\( -user {member.name} ! -path '/mnt/launches/*' \\( {listing} \\) \\) | sort"
    return laptop.snapshot(state=True), member.host.sh(theirs)


def held(laptop, member, *flags, target="lab.yml", expect=0, **answers):
    before = files(laptop, member)
    run = laptop.json("profile", "test", target, *flags, *laptop.answer_flags(member, **answers), expect=expect)
    assert files(laptop, member) == before
    return run
