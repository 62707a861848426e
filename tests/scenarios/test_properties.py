"""Each editor against its real consumer: an edit is idempotent, keeps the rest, and can be undone."""

import json
import subprocess
import time

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import tools
from support.needs import need

from bootstrap.facts import Choices
from bootstrap.formats import diffs, kubeconfig, projects, quotas, quoting, ssh_keys, yaml_text
from bootstrap.writer import blocks, jsonc, lines

quick = settings(
    max_examples=40, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
AWKWARD = [
    " ",
    "'",
    '"',
    "$(id)",
    "`id`",
    "{{ 7 }}",
    "%",
    "%h",
    "-",
    "\\",
    "#",
    "é",
    "中",
    "*",
    "//",
    "/*",
    ":",
    ",",
    "]]",
    "a",
    "!",
]
texts = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=5).map("".join)
endings = st.sampled_from(["\n", "\r\n"])


def output(*argv, stdin=b"", env=None):
    done = subprocess.run(argv, input=stdin, capture_output=True, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


@quick
@given(
    theirs=st.lists(
        st.sampled_from(
            ["Host other", "Host *", "  User me", "Port 2222", "Match host other", "# note", "", "\tCompression=yes"]
        )
    ),
    ending=endings,
    is_ended=st.booleans(),
    key=texts,
)
def test_ssh(tmp_path, theirs, ending, is_ended, key):
    def resolved(config, host):
        (tmp_path / "config").write_bytes(config)
        return output("ssh", "-G", "-F", tmp_path / "config", host)

    (tmp_path / "lab.conf").write_text(
        f"Host lab\n  User ada\n  Port 22\n  IdentityFile {quoting.ssh_word(f'/{key}')}\n"
    )
    old, line = (ending.join(theirs) + ending * is_ended).encode(), f"Include {tmp_path}/*.conf".encode()
    new = lines.insert(old, [line], "top")
    assert {"user ada", "port 22", f"identityfile /{key}"} <= set(resolved(new, "lab").splitlines())
    assert resolved(new, "other") == resolved(old, "other")
    assert lines.insert(lines.without(new, line), [line], "top") == new and lines.without(new, line) == old


@quick
@given(
    theirs=st.lists(texts, max_size=4),
    ours=texts,
    at=st.sampled_from(["top", "end"]),
    first=st.sampled_from(["", "#!/bin/bash\n"]),
    is_ended=st.booleans(),
)
def test_bash(theirs, ours, at, first, is_ended):
    def printing(text):
        return f"printf '%s\\n' {quoting.sh(text)}"

    old = (first + "\n".join(map(printing, theirs)) + "\n" * is_ended).encode()
    new = blocks.put(old, "lab", "#", printing(ours), at)
    assert output("bash", "-s", stdin=new).splitlines() == ([ours, *theirs] if at == "top" else [*theirs, ours])
    assert blocks.put(new, "lab", "#", printing(ours), at) == new and new.startswith(first.encode())
    assert blocks.remove(new, "lab", "#") in (old, old + b"\n")


@quick
@given(value=texts)
def test_lmod(tmp_path, value):
    need("/usr/share/lmod/lmod/init/bash")
    (tmp_path / "work.lua").write_text(f'setenv("VALUE", {quoting.lua(f"/{value}")})\n')
    script = '. /usr/share/lmod/lmod/init/bash; module load work; printf %s "$VALUE"'
    assert (
        output("bash", "-c", script, env={"MODULEPATH": str(tmp_path), "HOME": str(tmp_path), "PATH": "/usr/bin:/bin"})
        == f"/{value}"
    )


@pytest.fixture(scope="module")
def jsonc_parser():
    """VS Code's own parser, as a function."""
    node, module = tools.node_package("jsonc-parser@3.3.1")
    program = """const parser = require(process.argv[1]);
        require('readline').createInterface({input: process.stdin}).on('line', line => {
          const errors = [], value = parser.parse(JSON.parse(line), errors, {allowTrailingComma: true});
          console.log(JSON.stringify([errors, value]));
        });"""
    with subprocess.Popen(
        [node, "-e", program, module], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1
    ) as process:

        def parse(data):
            process.stdin.write(json.dumps(data.decode()) + "\n")
            errors, value = json.loads(process.stdout.readline())
            assert not errors, data
            return value

        yield parse


@st.composite
def commented_json(draw, depth=0):
    def gap():
        return draw(st.sampled_from(["", " ", "\n  ", "\r\n\t", ' // "k": {\n', "/* }, */"]))

    def value():
        plain = st.one_of(texts.map(json.dumps), st.sampled_from(["1", "null", "[1, /* ] */ 2,]"]))
        return draw(st.one_of(plain, commented_json(depth + 1)) if depth < 2 else plain)

    pairs = [
        f"{gap()}{json.dumps(key)}{gap()}:{gap()}{value()}{gap()}"
        for key in draw(st.lists(texts, max_size=3, unique=True))
    ]
    return f"{gap()}{{{','.join(pairs)}{draw(st.sampled_from(['', ','])) * bool(pairs)}{gap()}}}{gap()}"


@settings(quick, max_examples=300)
@given(text=commented_json(), key=texts, value=texts)
def test_jsonc(jsonc_parser, text, key, value):
    old = text.encode()
    new = jsonc.put(old, ["ours", key], value)
    assert jsonc_parser(new) == jsonc_parser(old) | {"ours": {key: value}}
    assert jsonc.put(new, ["ours", key], value) == new
    remaining = iter(new)
    assert all(byte in remaining for byte in old)
    undone = jsonc.remove(new, ["ours"])
    assert jsonc_parser(undone) == jsonc_parser(old) and jsonc.same_but_for_layout(undone, old)


@quick
@given(
    names=st.lists(texts, max_size=3, unique=True),
    ours=texts,
    flow=st.sampled_from([None, False, True]),
    indent=st.sampled_from([2, 4]),
    ending=endings,
)
def test_kubectl(tmp_path, names, ours, flow, indent, ending):
    def users(config):
        (tmp_path / "config").write_bytes(config)
        said = output(
            tools.kubernetes() / "kubectl",
            "config",
            "view",
            "--raw",
            "-o",
            "json",
            "--kubeconfig",
            tmp_path / "config",
            env={"HOME": str(tmp_path)},
        )
        return {each["name"]: each["user"]["token"] for each in json.loads(said)["users"] or []}

    theirs = {
        "kind": "Config",
        "users": [{"name": name, "user": {"token": name}} for name in names],
        "apiVersion": "v1",
    }
    old = f"# mine\n{yaml.safe_dump(theirs, default_flow_style=flow, indent=indent, sort_keys=False)}".replace(
        "\n", ending
    ).encode()
    entry = {("users", "site"): {"name": "site", "user": {"token": ours}}}
    new = kubeconfig.edited(old, entry)
    assert users(new) == {name: name for name in names} | {"site": ours}
    assert kubeconfig.edited(new, entry) == new
    assert users(kubeconfig.edited(new, {("users", "site"): None})) == {name: name for name in names}


def test_what_the_fuzzer_found(laptop):
    assert ssh_keys.fingerprint("ssh-ed25519 AAAAC").startswith("SHA256:")
    with pytest.raises(yaml_text.YamlError):
        yaml_text.parse("a: \r\r\r[")
    laptop.profile(f"extends: haas\nanswers: {{repo: 'https://example.org/a{'/' * 4000}b'}}\n")
    laptop.run("profile", "validate", "lab.yml", expect=None, timeout=20)
    laptop.profile(f"extends: dsmlp\nanswers: {{gpus: '', image: {'a' * 50_000}}}\n")
    assert "longer than" in laptop.run("profile", "validate", "lab.yml", expect=2, timeout=20).err
    laptop.profile("extends: dsmlp\nanswers: {gpus: '', cpus: '', memory: '', lifetime: '', home_quota: ''}\n")
    laptop.run("profile", "validate", "lab.yml")
    assert ssh_keys.known_keys(b"node #x ssh-ed25519 AAAAC3\n", "node") == []
    for tool, text in (("hc", "[" * 3000), ("quota", f"Filesystem blocks\n/dev/a {'9' * 400} 5 6 1 0 0\n")):
        with pytest.raises(ValueError, match=r"\[|Filesystem"):
            quotas.PARSERS[tool](text)
    huge = {"env.yml": f"dependencies: [a{'9' * 90_000};]"}
    assert "not a conda package" in projects.read(huge, Choices()).project.problem
    began = time.process_time()
    assert diffs.mask("a" * 100_000 + "://" + ":" * 100_000) and time.process_time() - began < 2
