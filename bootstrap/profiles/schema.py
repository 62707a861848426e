"""The shape of a site or lab profile. docs/reference.md describes each key."""

from typing import Literal

from msgspec import Struct

from bootstrap.profiles.job_schema import DescribedScheduler, Jobs, Kubernetes, Pods
from bootstrap.profiles.machine_schema import Machine
from bootstrap.profiles.question import Answer, Question, Section
from bootstrap.profiles.resource_schema import LabResource
from bootstrap.writer import digest

FORMAT = 1
SERVICE_PLACEHOLDERS = ("port", "secret", "secret_file", "private_folder")


class Help(Section, frozen=True, kw_only=True):
    admin: str = "your lab's admin"
    desk: str = ""
    network: str = ""
    # Where the host's fingerprints are published, if the profile cannot list them.
    fingerprints: str = ""


class Rule(Section, frozen=True, kw_only=True):
    """Answers that the site forbids."""

    when: str = ""
    why: str = ""


class Guidance(Section, frozen=True, kw_only=True):
    """What a person does elsewhere, shown by `labstrap sites` and when a login fails for one of `after`."""

    title: str = ""
    hosts: str = "*"
    after: list[str] = []
    steps: list[str] = []


class Step(Section, frozen=True, kw_only=True):
    """What only a person can do."""

    title: str = ""
    how: str = ""
    delay: str = ""
    when: str = ""
    # A login, or one by key, shows that it was done. Any step is also closed by the person's word.
    proof: Literal["login", "key_login", "none"] = "login"
    # While this condition holds, it is only recommended.
    optional_when: str = ""


class Renewal(Section, frozen=True, kw_only=True):
    """A login that expires."""

    # It may prompt.
    renew: str = ""
    # It succeeds while the login is valid. With none, the proof is the key's certificate.
    check: str = ""
    title: str = ""
    place: Literal["laptop", "remote"] = "laptop"


class Login(Renewal, frozen=True, kw_only=True):
    before_first: str = ""
    # At the first login, offering a key would hide a prompt that must be answered.
    keys_hide_prompts: bool = False
    # How compute nodes' names begin, or ssh's patterns for them.
    compute_nodes: list[str] = []
    # Whether a member may use ssh to get to a node on which they have a job.
    ssh_to_nodes: bool = True
    # Further logins that expire, by name.
    also: dict[str, Renewal] = {}


class Lookup(Section, frozen=True, kw_only=True):
    """How to discover an answer on the host: the first group of each pattern's matches, the best first."""

    command: str = ""
    patterns: list[str] = []
    # What to do if nothing is found; with none, the answer may stay empty.
    otherwise: str = ""


class PythonRules(Section, frozen=True, kw_only=True):
    modules: list[str] = []
    tool: Literal["venv", "virtualenv"] = "venv"
    # The command that lists a package if the site's wheelhouse has it.
    wheel_lookup: str = ""
    # The site's reason against uv. pip then installs, and a uv.lock is not used.
    no_uv: str = ""
    # No Python process may run on the login host.
    only_in_pods: bool = False


class Quota(Section, frozen=True, kw_only=True):
    tool: Literal["df", "quota", "lfs", "lquota", "diskusage_report", "hc"] = "df"
    path: str = ""
    when: str = ""
    if_installed: bool = False
    # In place of `tool`. The pattern's groups are used and limit, and optionally area.
    command: str = ""
    pattern: str = ""
    unit: Literal["bytes", "files", "hours"] = "bytes"


class Purge(Section, frozen=True, kw_only=True):
    # 0 means that there is none.
    days: int = -1
    by: list[Literal["atime", "ctime", "mtime"]] = []
    # The site's own list of a member's doomed files.
    list_file: str = ""


class Storage(Section, frozen=True, kw_only=True):
    quotas: dict[str, Quota] = {}
    purged: list[str] = []
    purge: Purge = Purge()
    # Paths and file system types.
    no_conda_on: list[str] = []
    charged_by_group: bool = False
    # Folders that a new account may lack, each with the site's command that makes it.
    made_by: dict[str, str] = {}


class EditorRules(Section, frozen=True, kw_only=True):
    # Why an editor's server must not run on the login host.
    not_on_login: str = ""
    # What to know before an editor or a notebook gets a job.
    job_note: str = ""
    # Values are JSON, or plain text.
    host_settings: dict[str, str] = {}
    laptop_settings: dict[str, str] = {}
    extensions: list[str] = []
    pod_extensions: list[str] = []
    # For homes that cannot lock files. It is no default, since two users of one host can then collide.
    locks_in_tmp: bool = False
    # The site's own command for an ssh server in a job, with the verbs config, start, connect and status.
    tunnel: str = ""


class Tool(Section, frozen=True, kw_only=True):
    version: str = ""
    url: str = ""
    sha256: str = ""
    build: str = './configure --prefix="$PREFIX" && make && make install'
    modules: list[str] = []
    in_job: bool = False


class Image(Section, frozen=True, kw_only=True):
    pull: str = ""
    # A definition's text. A single line is the path of its file.
    definition: str = ""
    modules: list[str] = []
    in_job: bool = False


class Download(Section, frozen=True, kw_only=True):
    url: str = ""
    # Instead of `url`: a package and its version, for the host's own index or channel.
    package: str = ""
    sha256: str = ""
    # Where else a mirror may keep it, beside the path and the file name of `url`.
    mirror_paths: list[str] = []


class GitHost(Section, frozen=True, kw_only=True):
    fingerprints: list[str] = []
    # Where a member pastes a public key.
    keys_page: str = ""


class Program(Section, frozen=True, kw_only=True):
    """A program to find, or else to download. {{ os }} and {{ arch }} are as Go names them."""

    when: str = ""
    # By default the host; or, on a site with Kubernetes, where the member runs kubectl.
    place: Literal["laptop", "remote", "both"] | None = None
    url: str = ""
    # By OS-ARCH, for a maker with other names for those.
    urls: dict[str, str] = {}
    # Where it lies in an archive that has several files of its name, or none.
    path: str = ""
    # By OS-ARCH; or else the ending of the address at which the maker publishes it.
    sha256: dict[str, str] = {}
    checksum_suffix: str = ""
    how: str = ""


class Service(Section, frozen=True, kw_only=True):
    """An application for `tunnel`. Its texts can use the answers and SERVICE_PLACEHOLDERS."""

    # Lines of bash. Other people can read a command line, so the secret has no place here.
    command: str = ""
    env: dict[str, str] = {}
    # What follows the port in its address.
    path: str = ""
    # What the member is told, where the address alone does not let them in.
    note: str = ""
    local_port: int = 0
    # The Python package to suggest if the command is not found.
    package: str = ""


class Unattended(Section, frozen=True, kw_only=True):
    """Each is the site's reason against it."""

    no_logins: str = ""
    # On the site's own machines.
    no_timers: str = ""


class Cluster(Section, frozen=True, kw_only=True):
    """What differs on one of a site's clusters."""

    defaults: dict[str, Answer] = {}
    lookups: dict[str, Lookup] = {}
    login: Login = Login()
    storage: Storage = Storage()
    editor: EditorRules = EditorRules()
    jobs: Jobs = Jobs()
    unattended: Unattended = Unattended()


class Profile(Section, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str = ""
    extends: str = ""
    title: str = ""
    description: str = ""
    # Shown at every setup that names this profile.
    notice: str = ""
    checked: str = ""
    sources: list[str] = []
    help: Help = Help()
    # Host names that mean labstrap was started on the site instead of on a laptop.
    markers: list[str] = []
    host_keys: dict[str, list[str]] = {}
    policy: list[Rule] = []
    guidance: list[Guidance] = []
    steps: dict[str, Step] = {}
    # Further machines, by ssh alias.
    hosts: dict[str, str] = {}
    ssh_options: dict[str, str] = {}
    env: dict[str, str] = {}
    schedulers: dict[str, DescribedScheduler] = {}
    login: Login = Login()
    lookups: dict[str, Lookup] = {}
    python: PythonRules = PythonRules()
    storage: Storage = Storage()
    editor: EditorRules = EditorRules()
    jobs: Jobs = Jobs()
    unattended: Unattended = Unattended()
    # The names of tokens that setup asks for.
    secrets: list[str] = []
    services: dict[str, Service] = {}
    software: dict[str, Tool] = {}
    images: dict[str, Image] = {}
    # By program, then by processor.
    downloads: dict[str, dict[str, Download]] = {}
    programs: dict[str, Program] = {}
    # By host name.
    git_hosts: dict[str, GitHost] = {}
    pods: Pods = Pods()
    kubernetes: Kubernetes = Kubernetes()
    machine: Machine = Machine()
    clusters: dict[str, Cluster] = {}
    questions: dict[str, Question] = {}
    answers: dict[str, Answer] = {}
    resources: list[LabResource] = []
    # By a warning's id, why the lab lives with it.
    accept: dict[str, str] = {}


class Pinned(Struct, frozen=True, kw_only=True):
    """A profile merged with all that it extends, as a setup keeps it."""

    profile: Profile
    site: str
    # A site's name, an absolute path or a URL.
    source: str
    # The hash of each of the lab's own files, by path or URL.
    hashes: dict[str, str] = {}
    # The file and line of each value, by its dotted key.
    origins: dict[str, str] = {}
    # For a further host, which has no files of its own: the version of the first host's profile.
    inherited_version: str = ""
    # How those of the lab's files were read that are not Unicode.
    notes: list[str] = []

    @property
    def version(self) -> str:
        """A short name for the content of the lab's files, which is the same wherever they were read from."""
        return digest(" ".join(sorted(self.hashes.values())).encode())[:7] if self.hashes else self.inherited_version

    @property
    def has_lab(self) -> bool:
        return bool(self.hashes)

    def written(self) -> list[str]:
        """The dotted keys that the lab's own files set."""
        return [key for key, origin in self.origins.items() if not origin.startswith("site ")]
