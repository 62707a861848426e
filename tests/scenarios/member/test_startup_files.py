"""Start-up files that start another shell, or wait for input."""

import json

import pexpect
import pytest
from support.needs import need

from bootstrap.formats import startup_files

GUARDED = "[[ $- == *i* ]] && exec zsh"


def in_a_terminal(laptop, command, name="haas"):
    """What the command prints after `ssh NAME`, on a real terminal."""
    ssh = pexpect.spawn("ssh", ["-F", str(laptop.home / ".ssh/config"), name], env=laptop.env | {"TERM": "dumb"})
    try:
        ssh.expect(r"[$%>] ")
        ssh.sendline(f"{command}; sh -c 'echo found=$(command -v python)='")
        ssh.expect(r"found=([^$\s]*)=")
        return ssh.match[1].decode()
    finally:
        ssh.close()


@pytest.mark.parametrize(
    ("lines", "shell"),
    [
        (GUARDED, "zsh"),
        ("if [ -t 1 ]; then exec /usr/bin/zsh -l; fi", "/usr/bin/zsh"),
        ("case $- in *i*) exec ~/bin/zsh ;; esac", "/h/bin/zsh"),
        ('  exec "$HOME/.local/bin/fish" --login # nicer', "/h/.local/bin/fish"),
        ('[ -n "$PS1" ] && SHELL=/bin/zsh exec $PREFIX/bin/zsh', "zsh"),
        ('export SHELL=`which zsh`\n[ -z "$ZSH_VERSION" ] && exec "$SHELL" -l', "zsh"),
        ("shopt -q login_shell && LOGIN='--login'\nexec fish $LOGIN", "fish"),
        ("zsh", "zsh"),
        ("# exec zsh\nalias z='exec zsh'\nexport SHELL=/bin/zsh\nexec bash\n. ~/.fzf.bash\nzsh -c date", ""),
        ('eval "$(starship init zsh)"\ncomplete -F _x fish\necho try zsh', ""),
    ],
)
def test_the_shell_that_the_files_start(lines, shell):
    assert startup_files.started_shell(lines.splitlines(), "/bin/bash", "/h") == shell


def test_the_module_works_and_is_proved_where_a_terminal_ends_up(laptop, member):
    need("zsh", "fish")
    history = "".join(f"command {number}\n" for number in range(3000))
    member.write(".bash_history", history)
    member.write(".bashrc", f"{GUARDED}\n")
    member.write(".zshrc", "# mine\n")
    # Or fish would read every manual page.
    member.sh("mkdir -p .local/share/fish/generated_completions")
    run = laptop.setup(member, python="venv")
    python = run.results["python.env"]["path"] + "/bin/python"
    assert "ends up in zsh" in run.results["modules.activation"]["detail"]
    assert member.read(".bash_history") == history
    assert in_a_terminal(laptop, "module load work") == python

    member.write(".zshrc", "module() { :; }\n")
    assert laptop.check(expect=1).having("drift") == {"modules.activation"}

    member.sh("sed -i 's/^.*exec zsh$/[ -t 0 ] \\&\\& exec fish/' .bashrc")
    laptop.repair()
    assert not member.file(".zshenv").exists
    assert in_a_terminal(laptop, "module load work") == python

    member.sh(f"sed -i 's/^.*exec fish$/. ~\\/.hidden/' .bashrc; echo '{GUARDED}' >.hidden")
    hidden = laptop.check(expect=1).results["modules.activation"]
    assert hidden["status"] == "drift" and "Move the line that starts zsh" in hidden["next"]


def test_the_line_that_takes_the_connection_is_named(laptop, host):
    need("zsh", "fish", "tcsh")
    member = host.add_member("totp")
    member.authorize(laptop.make_key())
    laptop.setup(member)
    harmless = 'read name </etc/hostname\nif [ -n "$PS1" ]; then\n  exec bash\nfi\n'
    member.write("inner", "\n\nexec /usr/bin/fish -l\n")
    for line, named in {
        "exec zsh": "~/.bashrc, line 5, starts zsh",
        "tcsh": "~/.bashrc, line 5, starts tcsh",
        ". ~/inner": "~/inner, line 3, starts fish",
        "read -p 'Load conda? ' answer": "~/.bashrc, line 5, waits for input",
    }.items():
        member.write(".bashrc", f"{harmless}{line}\n")
        run = laptop.check(expect=4)
        assert run.having("waiting") == {"ssh.login"} and named in run.results["ssh.login"]["detail"]
    for command in (["setup", "haas", "--yes"], ["doctor"], ["login", "haas"]):
        assert named in laptop.run(*command, expect=4).text
    assert len(member.logins()) == 1

    member.write(".bashrc", harmless)
    member.write(".bash_profile", "umask 022\nexec zsh\n")
    assert "~/.bash_profile, line 2, starts zsh" in laptop.check().results["ssh.login_shell"]["detail"]


@pytest.mark.parametrize("kind", [{"block": "~/.bash_profile"}, {"file": "~/.bash_profile"}])
def test_a_new_start_up_file_hides_none_of_the_members(laptop, member, kind):
    # It reads the new file, as some people's do.
    member.write(".profile", "MINE=$MINE-read\n[ ! -r ~/.bash_profile ] || . ~/.bash_profile\n")
    laptop.profile(json.dumps({"env": {"A": "b"}, "resources": [kind | {"content": "LAB=set"}]}))
    laptop.setup(member, "lab.yml")
    assert member.sh("bash -lc 'module load work; echo $MINE $LAB $A'") == "-read set b\n"
    assert not laptop.repair(name="lab").changed
    if "block" in kind:
        # As an earlier release has left it.
        member.sh("sed -i '/>>> labstrap read on/,/<<< labstrap read on/d' .bash_profile")
        assert laptop.check(expect=1).having("drift") == {"startup:~/.bash_profile"}
        laptop.repair(name="lab")
    laptop.json("remove", "lab", "--yes")
    assert not member.file(".bash_profile").exists
    if "block" in kind:
        member.write(".bash_profile", "OWN=yes\n")
        laptop.setup(member, "lab.yml")
        assert member.sh("bash -lc 'echo $MINE $LAB $OWN'") == "set yes\n"
