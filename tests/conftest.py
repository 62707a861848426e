import os
import signal
from collections import Counter

import pytest

pytest.register_assert_rewrite("support")

from support import matrix, packages, runai, tools  # noqa: E402
from support.admin import Admin  # noqa: E402
from support.cluster import AccountedCluster, Cluster  # noqa: E402
from support.host import Host  # noqa: E402
from support.index import Index  # noqa: E402
from support.kube import Kube  # noqa: E402
from support.laptop import Laptop  # noqa: E402
from support.needs import ROOT, need  # noqa: E402

_UNIT = ROOT / "tests/unit"
_SERVICES = {"host", "own_host", "make_bare_host", "cluster", "kube", "mirror", "index"}


def pytest_configure():
    # Started in the background, pytest and so every command that it runs would ignore the tests' Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # An idle API server costs time too, so its tests go together and late. The short ones then fill the end.
    items.sort(key=lambda item: (item.path.is_relative_to(_UNIT), "kube" in item.fixturenames))
    for item in items:
        if item.path.is_relative_to(_UNIT) and not _SERVICES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.quick)
        if matrix.EXTENT and item.get_closest_marker("matrix"):
            item.add_marker(pytest.mark.timeout(3600))


def pytest_terminal_summary(terminalreporter):
    """A fault that came after the run had ended proves nothing, so each is counted by how the run ended."""
    properties = [each for report in terminalreporter.stats.get("passed", []) for each in report.user_properties]
    for (fault, ending), count in sorted(Counter(tuple(value) for key, value in properties if key == "fault").items()):
        terminalreporter.write_line(f"{fault}, {ending}: {count}")


@pytest.fixture(scope="session")
def host():
    """Shared by many tests, each with accounts of its own."""
    started = Host()
    yield started
    started.destroy()


@pytest.fixture
def own_host():
    """For a test that changes the machine itself."""
    started = Host()
    yield started
    started.destroy()


@pytest.fixture
def make_bare_host():
    made = []

    def make(**settings):
        made.append(Host(f"node{len(made) + 1}", bare=True, **settings))
        return made[-1]

    yield make
    for each in reversed(made):
        each.destroy()


@pytest.fixture
def admin(make_laptop):
    return Admin(make_laptop())


@pytest.fixture
def member(host):
    """A new account in the lab's group, with only a password."""
    return host.add_member()


@pytest.fixture
def make_laptop():
    made = []

    def make(home="h"):
        made.append(Laptop(home))
        return made[-1]

    yield make
    for each in made:
        each.destroy()


@pytest.fixture
def laptop(make_laptop):
    return make_laptop()


@pytest.fixture
def local(laptop):
    """A laptop whose `host: local` has a home of its own."""
    laptop.host_home = laptop.folder / "host"
    laptop.host_home.mkdir()
    laptop.env["LABSTRAP_LOCAL_HOME"] = str(laptop.host_home)
    return laptop


@pytest.fixture(autouse=True)
def null_device_is_untouched():
    """ansible-runner changes the mode of its artifacts through links, which as root can reach a device."""
    before = os.stat(os.devnull).st_mode
    yield
    assert os.stat(os.devnull).st_mode == before


@pytest.fixture(scope="session")
def cluster():
    started = Cluster()
    yield started
    started.destroy()


@pytest.fixture
def accounted():
    started = AccountedCluster()
    yield started
    started.destroy()


@pytest.fixture(scope="session")
def mirror():
    """The real micromamba archive, served on loopback."""
    with tools.serving(tools.micromamba_archive().parent) as url:
        yield url


@pytest.fixture
def index(laptop):
    """A package index on loopback, with uv's real wheel."""
    started = Index(laptop.folder / "index")
    with tools.serving(started.folder) as started.address:
        yield started


@pytest.fixture(scope="session")
def kube():
    started = Kube()
    yield started
    started.destroy()


@pytest.fixture
def project(laptop, kube):
    """A Run:AI project of its own, and a laptop with kubectl and runai."""
    runai.equip(laptop, kube)
    return kube.add_project()


@pytest.fixture
def archive(laptop):
    """A profile's entry for a program's source, served on loopback."""
    need("make")
    sha256 = packages.make_source_archive(laptop.folder)
    with tools.serving(laptop.folder) as url:
        yield {"version": "1.2", "url": f"{url}/hello.tar.gz", "sha256": sha256}
