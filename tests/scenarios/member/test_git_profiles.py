"""A profile in a git repository."""

import json
import shutil

import pytest
from support import packages, tools

from bootstrap.profiles import repositories

_COMMIT = "git add . && git -c user.name=Lab -c user.email=lab@example.org commit -qm Change"
_LOCAL = "answers: {host: local, python: none}\n"


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("ssh://git@example.org/lab.git", ("ssh://git@example.org/lab.git", "", "")),
        ("ssh://git@example.org:22/a/lab//b/c.yml#v1.2", ("ssh://git@example.org:22/a/lab", "b/c.yml", "v1.2")),
        ("git@example.org:a/lab.git/b.yml", ("git@example.org:a/lab.git", "b.yml", "")),
        ("https://example.org/lab.git//b.yml?ref=next", ("https://example.org/lab.git", "b.yml", "next")),
        ("git+https://example.org/lab", ("https://example.org/lab", "", "")),
        *((each, None) for each in ("https://example.org/lab.git/plain/a.yml", "a/lab.git", "haas", "-x@a:b.git")),
    ],
)
def test_addresses(typed, read):
    assert (found := repositories.parse(typed)) == read
    assert found is None or repositories.parse(str(found)) == found


def test_a_private_profile_over_ssh_is_pinned_and_a_new_commit_is_noticed(local, host):
    git = host.add_member("key")
    files = {
        "lab.yml": "extends: parts/base.yml\n",
        "parts/base.yml": _LOCAL + "resources: [{file: ~/a, content: one}]",
    }
    path = packages.make_repository(git, **files).removeprefix("file://")
    url = f"ssh://{git.name}@127.0.0.1:{host.port}{path}"
    known = local.write(".ssh/known_hosts", f"[127.0.0.1]:{host.port} {host.public_key}\n")
    local.write(".ssh/config", f"UserKnownHostsFile {known}\nIdentityFile {local.home}/.ssh/id_ed25519\n", 0o600)
    key = local.make_key()
    assert "Permission denied" in local.run("setup", url, "--yes", expect=2).err
    git.authorize(key)
    assert "It has: lab.yml, parts/base.yml" in local.run("setup", f"{url}//other.yml", "--yes", expect=2).text

    local.json("setup", url, "--yes")
    assert (local.host_home / "a").read_text() == "one"
    git.sh(f"cd {path}; git tag v1; sed -i 2s/one/two/ parts/base.yml; {_COMMIT}")
    assert local.check("project").having("warning") == {"profile.source"}
    assert "its resources" in local.repair(name="project").text and (local.host_home / "a").read_text() == "two"

    local.profile(f"extends: '{url}//parts/base.yml#v1'\n")
    assert '"one"' in local.run("profile", "show", "lab.yml").out
    git.sh(": >.ssh/authorized_keys")
    assert "saved copy" in local.repair(name="project").text
    assert not local.prompts()


def test_a_private_profile_over_https_uses_gits_own_credentials_and_a_check_never_prompts(local):
    work = local.project("work", {"vision.yml": _LOCAL})
    publish = (
        f"{_COMMIT} && rm -rf ../lab.git && git clone -q --bare . ../lab.git && git -C ../lab.git update-server-info"
    )
    assert not local.execute(["sh", "-c", f"git init -q && {publish}"], cwd=work).code
    with tools.serving_privately(local.home, "ada:hunter22") as (address, certificate):
        url, local.env["GIT_SSL_CAINFO"] = f"{address}/lab.git", str(certificate)
        assert "git ls-remote" in local.run("setup", url, "--yes", expect=2).err
        with_password = url.replace("//", "//ada:hunter22@")
        assert "hunter22" not in local.run("setup", with_password, "--yes", expect=2).text
        local.write(".gitconfig", "[credential]\nhelper = store\n")
        local.write(".git-credentials", with_password.removesuffix("/lab.git") + "\n")
        local.json("setup", url, "--yes")
        assert json.loads(local.json("list").out)["setups"][0]["profile"] == url
        local.write("work/vision.yml", _LOCAL + "title: Vision\n")
        assert not local.execute(["sh", "-c", publish], cwd=work).code
        assert local.check().having("warning") == {"profile.source"}
        shutil.rmtree(local.home / ".local/state/labstrap/sources")
        (local.home / ".git-credentials").unlink()
        assert not local.check().having("warning") and not local.prompts()
