"""Lab profiles and answers: what they mean, and how mistakes are refused."""

import codecs
import http.server
import json
import ssl
import threading

import pytest
from support import packages
from support.secrets import make_certificate

from bootstrap.errors import Refusal
from bootstrap.profiles import loading, sources
from bootstrap.profiles.answers import Answers

LOCAL = "name: lab\nanswers: {host: local, python: none}\n"


def load(tmp_path, text):
    (tmp_path / "lab.yml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return loading.load(str(tmp_path / "lab.yml"))


@pytest.mark.parametrize("site", sources.site_names())
def test_every_site_loads_and_names_its_sources(site):
    profile = loading.load(site).profile
    assert profile.title and profile.description
    assert site == "generic" or (profile.sources and profile.checked)


def test_scalars_mean_what_they_say(tmp_path):
    text = "answers:\n  python_version: 3.10\n  home_mode: 755\n  vscode: off\n"
    text += "  packages: numpy>=1.26,<2, jax[cuda12,tpu]\n"
    assert load(tmp_path, text).profile.answers == {
        "python_version": "3.10",
        "home_mode": "0755",
        "vscode": "no",
        "packages": ["numpy>=1.26,<2", "jax[cuda12,tpu]"],
    }


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("cp1252"),
        lambda text: text.replace("git_name", "Git-Name").replace("answers:", "Answers :").encode(),
    ],
)
def test_a_profile_means_the_same_however_it_was_saved(tmp_path, saved):
    assert load(tmp_path, saved("answers:\n  git_name: Zoë\n")).profile.answers == {"git_name": "Zoë"}


def test_a_file_that_is_not_unicode_says_how_it_was_read(local):
    text = "answers:\n  host: local\n  python: none\n  git_name: Łukasz Żółć\n"
    (local.folder / "lab.yml").write_bytes(text.encode("cp1250"))
    note = 'lab.yml:4: this line is not UTF-8, so the whole file was read as Windows-1252, which gives "git_name: £uk'
    for command in (["profile", "validate"], ["profile", "show"], ["setup", "--dry-run"]):
        assert note in local.run(*command, "lab.yml", expect=None).text
    (local.folder / "lab.yml").write_bytes("# Zoë\n".encode() + b"# caf\xe9\nname: lab\n")
    assert "lab.yml:2: this line is not UTF-8" in local.run("profile", "validate", "lab.yml").text
    (local.folder / "mine.yml").write_bytes("host: local\ngit_name: Łukasz\n".encode("cp1250"))
    assert "mine.yml:2: this line" in local.run("setup", "generic", "--answers", "mine.yml", "--dry-run", expect=1).text
    (local.folder / "lab.yml").write_bytes("# Šťastný\n".encode("cp1250"))
    refused = local.run("profile", "validate", "lab.yml", expect=2).text
    assert "lab.yml: line 1: the character after '# Š' is not Windows-1252" in refused


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("name:\xa0lab\n", 1),
        ("name:\xa0lab\nextends: haas\n", 1),
        ("name: lab\nanswers:\n  host:\xa0local\n  python: none\n", 3),
        ("name: lab\nextends:\xa0haas\nanswers: {}\n", 2),
        ("answers:\n\xa0\xa0host: local\n", 2),
    ],
)
def test_a_no_break_space_is_named_with_its_line(tmp_path, text, line):
    with pytest.raises(Refusal, match=f"lab.yml:{line}: this line has a no-break space"):
        load(tmp_path, text)


def test_all_mistakes_are_listed_with_file_line_and_nearest_key(laptop):
    laptop.profile(
        "extends: haas\nanswers:\n  hots: a\n  home_mode: rwx\nresorces: []\nresources:\n"
        "  - file: ~/a\n    contnt: x\n  - link: relative\n    to: '{{ home }}'\nanswers: {}\n"
    )
    error = json.loads(laptop.json("setup", "lab.yml", "--yes", expect=2).out)["error"]
    expected = [
        (3, "Did you mean 'host'"),
        (4, "not an octal mode"),
        (5, "Did you mean 'resources'"),
        (7, "needs 'content'"),
        (8, "Did you mean 'content'"),
        (9, "must start with /"),
        (10, "Did you mean 'homes'"),
        (11, "already set on line 2"),
    ]
    for problem, (line, cause) in zip(error["problems"], expected, strict=True):
        assert problem.startswith(f"lab.yml:{line}: ") and cause in problem
    assert laptop.snapshot(state=True) == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("- a\n", "key: value"),
        ("answers:\n\thost: a\n", ":2: YAML is indented with spaces"),
        ("resources:\n  - directory: {{ homes }}/x\n", "needs quotes"),
        ("format: 2\nfuture: x\n", "reads format 1"),
        ("extends: hass\n", "Did you mean 'haas'"),
        ("extends: ./lab.yml\n", "loop"),
        ("extends: http://127.0.0.1/lab.yml\n", "only over https"),
        ("name: My Lab\n", "lower-case"),
        ("answers:\n  conda_mirror: https://127.0.0.1/a\\m\n", "conda_mirror: .* is not an https address"),
        ("x-a: " + "[" * 60 + "]" * 60, "nested more than 50"),
        ("x-0: &a0 [a, a]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40)), "100,000"),
        ("#" * 5_000_001, "larger than 5 MB"),
        ("resources:\n  - {block: ~/a, content: x}\n  - {block: ~/a, content: y}\n", "its own id"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_profile_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(Refusal, match=cause):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set", "user=a\nProxyCommand x"], "user: it holds a line break"),
        (["--set", "host=-oProxyCommand=x"], "not a host name"),
        (["--set", "host=ada@node:70000"], "not a host name"),
        (["--set", "user+=ada"], "takes one value"),
        (["--set", "port=70000"], "not a port"),
        (["--set", "packages=--index-url=x"], "not a package requirement"),
        (["--set", "repo=https://ada:hunter22@example.org/a.git"], "must not hold a password"),
        (["--set", "caches=.ssh"], "cannot be moved"),
        (["--set", "skip=cashes"], "Did you mean 'caches'"),
        (["--set", "usr=ada"], "Did you mean 'user'"),
        (["--set", "user"], "KEY=VALUE"),
        (["--name", "../x"], "--name"),
        (["--answers", "nowhere.yml"], "No such file"),
        (["--unknown"], "No such option"),
    ],
)
def test_a_bad_answer_exits_2_and_changes_nothing(laptop, flags, cause):
    login = ["--set", "host=127.0.0.1", "--set", "user=ada", "--only", "laptop"]
    run = laptop.json("setup", "generic", "--yes", *login, *flags, expect=2)
    assert cause in run.err and cause in json.loads(run.out)["error"]["problems"][0]
    assert "hunter22" not in run.text
    assert laptop.snapshot(state=True) == {}


def test_without_a_terminal_missing_answers_are_listed_together(laptop):
    assert "--set host=HOST --set user=USER" in laptop.run("setup", "haas", "--yes", expect=2).err


def test_later_layers_win_and_only_given_answers_are_saved(local):
    template = "resources: [{file: ~/seen, place: laptop, content: '{{ lab }} {{ env_name }} {{ git_name | sh }}'}]\n"
    local.profile("answers: {host: local, python: none, lab: one, env_name: one}\n" + template)
    local.profile('{"env_name": "two", "git_name": "two"}', "answers.json")
    flags = ["--yes", "--only", "laptop"]
    local.run("setup", "lab.yml", *flags, "--answers", "answers.json", "--set", "git_name={{ lab }} $(x)")
    assert (local.home / "seen").read_text() == "one two '{{ lab }} $(x)'"

    local.profile("answers: {host: local, python: none, lab: new, env_name: new}\n" + template)
    assert local.check("--only", "laptop").having("warning") == {"profile.source"}
    assert local.json("setup", "lab", "--dry-run", expect=1).results["file:~/seen"]["cause"] == "profile_changed"
    assert "lab from 'one' to 'new'" in local.run("setup", "lab", *flags).text
    assert (local.home / "seen").read_text().startswith("new two ")
    local.run("setup", "lab", *flags, "--unset", "env_name")
    assert (local.home / "seen").read_text().startswith("new new ")


def test_a_child_replaces_its_parents_resource_and_paths_start_from_their_file(local):
    parent = (
        "resources:\n  - {file: ~/a, place: laptop, content: parent}\n  - {file: near, place: laptop, content: x}\n"
    )
    local.profile(LOCAL + parent, "base/lab.yml")
    local.profile("extends: base/lab.yml\nresources: [{file: ~/a, place: laptop, content: '{{ x }}', template: false}]")
    local.run("setup", "lab.yml", "--yes")
    assert (local.home / "a").read_text() == "{{ x }}"
    assert (local.folder / "base/near").read_text() == "x"


@pytest.mark.parametrize("has_role", [False, True])
def test_text_stays_text_on_its_way_to_the_host(local, has_role):
    """Beside a role, the files go through Ansible. This one fails, since its source is not there."""
    awkward = "{{ 7*7 }} {{ lookup('pipe', 'touch pwned') }} $HOME $(id) `id` %s \\n 0750 é"
    path = "~/odd $HOME {{ 1 }} 'x' -é*"
    files = "resources: " + json.dumps([{"file": path, "content": awkward, "template": False}])
    local.profile(LOCAL + (packages.UNREACHABLE_PROGRAM if has_role else "") + files)
    run = local.run("setup", "lab.yml", "--yes", "--set", "software=~/software", expect=int(has_role))
    assert ("Starting Ansible" in run.err) == has_role
    assert (local.host_home / path[2:]).read_text() == awkward


def test_a_placeholder_with_no_answer_cannot_make_a_path(local):
    local.profile(LOCAL + "resources:\n  - directory: '{{ homes }}/runs'\n")
    assert "lab.yml:4: {{ homes }} is used here" in local.run("setup", "lab.yml", "--yes", expect=2).err


def test_a_profile_by_https_is_verified_pinned_and_asked_for_at_most_daily(local):
    certificate, key = make_certificate(local.folder)
    pages = {
        "/lab.yml": "extends: base.yml\n",
        "/base.yml": LOCAL + "resources: [{file: ~/a, place: laptop, content: x}]",
    }
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200 if self.path in pages else 302)
            self.send_header("Location", "http://127.0.0.1:1/lab.yml")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}"
        assert "certificate" in local.run("setup", f"{url}/lab.yml", "--yes", expect=2).err
        local.env["SSL_CERT_FILE"] = str(certificate)
        assert "unknown url type" in local.run("setup", f"{url}/moved.yml", "--yes", expect=2).err
        local.run("setup", f"{url}/lab.yml", "--yes")
        pages["/base.yml"] += "\n# changed"
        requests.clear()
        assert local.check().having("warning") == local.check().having("warning") == {"profile.source"}
        assert len(requests) == 2
        server.shutdown()
    (local.home / "a").unlink()
    assert "saved copy" in local.run("setup", "lab", "--yes").text
    assert (local.home / "a").read_text() == "x"


def test_a_labs_answers_are_filled_in_and_a_members_stay_text(tmp_path):
    text = "answers:\n  host: a\n  homes: /staging/{{ user }}\n  envs: /fast/{{ user }}/envs\n"
    pinned = load(tmp_path, text + "  account: '{{ lab }}'\n  modules: ['{{ lab }}/1', gcc]\n")
    answers = Answers(pinned, {}, {"user": "ada", "lab": "vision", "git_name": "{{ user }}"})
    assert [answers.text(key) for key in ("homes", "envs", "account", "modules", "git_name")] == [
        "/staging",
        "/fast/ada/envs",
        "vision",
        "vision/1, gcc",
        "{{ user }}",
    ]
    answers.require_valid()
    with pytest.raises(Refusal, match=r"lab\.yml:1: account: 'a@b' is not a name"):
        Answers(load(tmp_path, "answers: {host: a, account: '{{ user }}'}"), {}, {"user": "a@b"}).require_valid()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("answers: {envs: '/a/{{ usr }}'}", "Did you mean 'user'"),
        ("login: {check: klist -s}", "needs 'renew'"),
        ("login: {also: {a: {renew: tsh login}}}", "needs 'check'"),
        ("services: {a: {command: 'a {{ port }} {{ secret }}'}}", "can read a command line"),
        ("services: {a: {command: 'a {{ port }}'}}", "anybody with an account"),
        ("services: {a: {command: 'a {{ secret_file }}'}}", "must listen on"),
    ],
)
def test_a_login_or_a_service_that_cannot_work_is_refused(tmp_path, text, cause):
    with pytest.raises(Refusal, match=cause):
        load(tmp_path, text)


def test_steps_are_shown_with_no_ssh_host(local):
    steps = "steps: {portal: {title: Join the portal}, chat: {title: Join the chat, proof: none}}"
    run = local.json("setup", local.profile(LOCAL + steps), "--yes", expect=4)
    assert (run.having("warning"), run.having("waiting")) == ({"steps.portal"}, {"steps.chat"})
    assert not local.repair("--set", "done=portal,chat", name="lab").having("warning")
