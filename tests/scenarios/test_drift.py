"""Every way in which a resource can break is named exactly and mended; ordinary life raises no alarm."""

import json
import shlex
import typing

import pytest
from support import matrix, packages, runai, tools
from support.host import HOMES
from support.matrix import Scene
from support.needs import ROOT, need
from support.secrets import REGISTRY_PASSWORD, start_keyring, tls_registry

from bootstrap.resources import AnyResource

_RESOURCES = """
  - {{id: {0}-directory, place: {0}, directory: ~/runs, mode: "750", group: {1}}}
  - {{id: {0}-file, place: {0}, file: ~/paths.env, content: "A=1\\n", mode: "640", group: {1}}}
  - {{id: {0}-link, place: {0}, link: ~/data, to: /usr}}
  - {{id: {0}-block, place: {0}, block: ~/.inputrc, content: set bell-style none}}
  - {{id: {0}-line, place: {0}, line: ~/.toolrc, match: '^colour *=', content: colour = blue}}"""
# Last, since all that follows a command waits for it.
_COMMAND = """
  - {{id: {0}-run, place: {0}, run: echo made >made, creates: ~/made, check: grep -qx made made}}"""
SETTINGS = ".config/Code/User/settings.json"

pytestmark = pytest.mark.matrix


def test_the_matrix_has_every_kind_in_every_way():
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    assert {row["kind"] for row in matrix.ROWS} == {kind.__struct_config__.tag for kind in typing.get_args(AnyResource)}
    covered = {}
    for row in matrix.ROWS:
        assert row.keys() <= {"kind", "at", "path", "proof", "else", "watches", *matrix.WAYS}
        assert "at" in row or f"def {row['watches']}(" in tests
        for scene, place, _ in matrix.specimens(row):
            assert f'Scene("{scene}"' in tests
            covered.setdefault((row["kind"], place), set()).update(matrix.WAYS if "else" in row else row)
    assert {key: lacking for key, ways in covered.items() if (lacking := matrix.WAYS.keys() - ways)} == {}


def test_a_labs_own_resources(laptop, member):
    resources = _RESOURCES.format("laptop", "adm") + _RESOURCES.format("remote", "lab")
    resources += _COMMAND.format("laptop") + _COMMAND.format("remote")
    laptop.profile(f"name: lab\nextends: haas\nresources:{resources}")
    laptop.setup(member, "lab.yml")
    Scene("own", laptop, member.host, member.name).play(5)


@pytest.fixture
def environment(laptop, member):
    """The path of the environment of a setup with most of a member's features."""
    laptop.install_editor()
    laptop.start_agent()
    laptop.profile("name: lab\nextends: haas\neditor: {host_settings: {search.maxThreads: 2}}\n")
    packages.offer_packages(member, tiny="1.0", extra="2.0", ipykernel="6.0")
    answers = {
        "python": "venv",
        "packages": "tiny,ipykernel",
        "vscode": "yes",
        "scheduler": "slurm",
        "git_name": "Ada",
        "git_email": "ada@example.org",
    }
    run = laptop.setup_with_share(member, "lab.yml", repo=packages.make_repository(member, README="x"), **answers)
    return run.results["python.env"]["path"]


def test_a_members_resources(laptop, member, environment):
    Scene("member", laptop, member.host, member.name, FOLDER=member.folder, ENV=environment).play(3)


def test_ordinary_life_on_the_host_and_the_laptop(laptop, member, environment):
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
    statuses = {name: each["status"] for name, each in laptop.check().results.items() if each["status"] != "ok"}
    assert statuses == {"jobs.site": "skipped"}, "this host runs no Slurm"


def test_ordinary_life_with_a_cluster(laptop, kube, project):
    runai.on_laptop(laptop, runai.answers(laptop, kube, project, uid=1234, gid=5678, image="example.org/a:1"))
    life = f"""kubectl config unset users.runai-user.token
        kubectl config set-credentials runai-user --auth-provider=oidc --auth-provider-arg=id-token={project.token} \\
          --auth-provider-arg=refresh-token=renewed
        kubectl config set-cluster mine --server=https://127.0.0.1:1; kubectl config set-context mine --cluster=mine
        kubectl config use-context mine; echo '# tuned' >>runai-starter/train.sh"""
    assert laptop.execute(["sh", "-ec", life], cwd=laptop.home).code == 0
    laptop.check("--only", "laptop")


def test_the_groups_software_and_images(laptop, cluster, archive):
    apptainer = tools.prefix("apptainer", "apptainer")
    member = cluster.add_user()
    definition = cluster.prepare_for_images(member, apptainer)
    laptop.profile(definition, "tiny.def")
    images = {"tiny": {"definition": "tiny.def", "modules": ["apptainer"]}}
    laptop.profile(json.dumps({"extends": "oasis", "software": {"hello": archive}, "images": images}))
    laptop.setup(member, "lab.yml", group="lab", software="~/tree", download_mirror=None, skip="storage")
    Scene("software", laptop, cluster, member.name, APPTAINER=f"{apptainer}/bin/apptainer").play(2)


@pytest.fixture
def clients(laptop, kube):
    """Answers with which runai is downloaded and a registry is logged in to; and a scene's variables."""
    project, served = kube.add_project(), laptop.folder / "mirror"
    served.mkdir()
    (served / "linux").write_text(runai.STAND_IN)
    laptop.env |= dict.fromkeys(("LABSTRAP_REGISTRY_PASSWORD", "LABSTRAP_ROBOT_SECRET"), REGISTRY_PASSWORD)
    with tools.serving(served) as url, tls_registry(laptop.folder, "ada") as (registry, _):
        given = {"download_mirror": url, "registry": registry, "registry_user": "ada", "robot": "robot$lab+pull"}
        variables = {"NAMESPACE": project.namespace, "TOKEN": project.token, "REGISTRY": registry}
        yield runai.answers(laptop, kube, project, image=f"{registry}/lab/base:1", **given), variables


def test_a_clusters_clients_on_the_laptop(laptop, kube, clients):
    need("docker", "docker-credential-secretservice")
    answers, variables = clients
    (laptop.bin / "kubectl").symlink_to(kube.bin / "kubectl")
    laptop.env["PATH"] += ":/usr/local/bin"
    start_keyring(laptop)
    runai.on_laptop(laptop, answers | {"uid": 1234, "gid": 5678})
    Scene("clients", laptop, only=["laptop"], **variables).play(2)


def test_a_clusters_clients_on_the_host(laptop, own_host, kube, clients):
    need("podman")
    (answers, variables), member = clients, own_host.add_member()
    own_host.prepare_for_podman(member)
    own_host.sh(f"ln -sf {kube.bin}/kubectl /usr/local/bin/")
    certificate = (laptop.folder / "certificate.pem").read_text()
    member.write(f".config/containers/certs.d/{answers['registry']}/ca.crt", certificate)
    laptop.setup_with_share(
        member, "runai", kube_place="remote", container_tool="podman", credential_store="file", **answers
    )
    Scene("remote-clients", laptop, own_host, member.name, **variables).play(1)


def test_a_machines_resources(admin, make_bare_host):
    node = make_bare_host()
    admin.profile(
        "  caches: [.cache]\nmachine:\n  mounts:\n    /srv/fast: {source: tmpfs, type: tmpfs, options: size=1m}\n"
    )
    special = {"a": {"groups": "gpu", "shell": "bash"}, "b": {"sudo": "yes"}}
    admin.roster(*({"user": user, "key": admin.key, **special.get(user, {})} for user in "abcde"))
    admin.provision(node)
    Scene("machine", admin.laptop, node).play(2)


@pytest.mark.parametrize(("count", "of"), [(1, 4), (2, 7), (5, 3)])
def test_commits_in_a_row_play_every_round(count, of):
    turns = range(100, 100 + -(-of // count))
    assert {each for turn in turns for each in matrix.chosen_rounds(range(of), count, turn)} == set(range(of))
