"""The parts of a profile that describe jobs, schedulers and pods."""

from typing import Any, Literal

from bootstrap.profiles.question import Section

# For a section in which `list` is a key.
Lines = list[str]
# What a described scheduler's options can use besides the answers. An option with an empty one is left out.
JOB_PLACEHOLDERS = (
    *("job", "output", "time", "minutes", "seconds", "nodes", "cpus", "several_cpus", "megabytes", "megabytes_per_cpu"),
    *("gpus", "gpus_or_zero", "gpu_model", "queue", "charged_to", "array", "at_once", "mail_to", "tty"),
)


class Limits(Section, frozen=True, kw_only=True):
    when: str = ""
    why: str = ""
    # It holds for interactive jobs only.
    interactive: bool = False
    # It holds for all of a member's jobs together, and so for the tasks of an array.
    together: bool = False
    longest: str = ""
    shortest: str = ""
    cpus: int = -1
    gpus: int = -1
    memory: str = ""


class Debug(Section, frozen=True, kw_only=True):
    """The partition for short trials, which has no shortest time. A test job goes there if it fits."""

    partition: str = ""
    longest: str = ""
    gpus: int = 0
    # The site's own command for such a job with a terminal, and its options. `shell` uses it if it fits.
    shell: list[str] = []


class SetupJob(Section, frozen=True, kw_only=True):
    """The size of the job in which `setup` runs what is marked `in_job`."""

    time: str = "1h"
    cpus: int = 4
    memory: str = ""
    gpus: int = 0


class Jobs(Section, frozen=True, kw_only=True):
    # With {{ gpus }} for how many, and {{ gpu }} for that with the answer gpu_type before it.
    gpu_option: str = "--gpus={{ gpu }}"
    memory: Literal["total", "per_cpu", "none"] = "total"
    modules: list[str] = []
    # For the scheduler itself: of every job, of those with no GPU, and of those with one.
    options: list[str] = []
    cpu_options: list[str] = []
    gpu_options: list[str] = []
    # Shell that goes before each command, to run it in a container.
    wrap: str = ""
    in_job: SetupJob = SetupJob()
    # The site's own variables that exist only inside a job.
    variables: list[str] = []
    # A variable of the host's that names the folder which jobs must start from.
    submit_from: str = ""
    limits: dict[str, Limits] = {}
    # By GPU type, how many a node has, where GPUs come by the node.
    whole_gpu_nodes: dict[str, int] = {}
    single_gpu: bool = False
    # Login hosts from which no GPU job can be submitted, each with what to do instead.
    no_gpus_from: dict[str, str] = {}
    # And those from which only GPU jobs can be.
    only_gpus_from: dict[str, str] = {}
    # The cores of a node, where a job with no GPU gets a whole one.
    whole_cpu_node: int = 0
    debug: Debug = Debug()
    note: str = ""
    # Compute nodes cannot reach the internet.
    offline: bool = False
    # The least time between two questions to the scheduler about one job. 0 leaves it to labstrap.
    poll_seconds: int = 0
    portal_form: bool = False
    # Run:AI's node pools on which an interactive job must be preemptible.
    preemptible_pools: list[str] = []


class DescribedScheduler(Section, frozen=True, kw_only=True):
    """A batch scheduler that labstrap knows only from the profile."""

    title: str = ""
    # It succeeds on a host that has this scheduler.
    detect: str = ""
    directive: str = ""
    header: Lines = []
    # The first commands of every job script.
    prelude: str = ""
    # It reads the script on stdin, and prints what `id` finds.
    submit: str = ""
    id: str = ""
    # The member's jobs, each on a line that `row` matches.
    list: str = ""
    row: str = ""
    # Patterns for a row's state. Any other state means waiting.
    running: str = ""
    ended: str = ""
    stuck: str = ""
    cancel: str = ""
    cancel_task: str = ""
    task_variable: str = ""
    # A program and its options, which run the command that follows in a job with the member's terminal.
    shell: Lines = []
    # Options of a member's script that would move its folder or its log.
    dropped: Lines = []
    # Whether its nodes see the same files as the login host.
    shares_files: bool = True


class Launcher(Section, frozen=True, kw_only=True):
    # By use: workspace, size, gpus, gpu_model, image, ssh, background, job and script.
    options: dict[str, str] = {}
    # A command to run first. It is left out if it names an empty answer.
    prepare: str = ""
    # It carries the pod's lifetime, in seconds.
    time_variable: str = "LIFETIME_SECONDS"
    # The folder of its home in which a workspace's pod sees the member's personal area.
    personal_area: str = "."


class Pods(Section, frozen=True, kw_only=True):
    # A shell pattern for the folders that hold workspaces, on the login host.
    workspaces: str = ""
    home: str = ""
    # A file for bash to source before kubectl, where it can be read.
    kubectl_setup: str = ""
    launcher: Launcher = Launcher()


class Toleration(Section, frozen=True, kw_only=True):
    """As in a pod's manifest."""

    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""


class Kubernetes(Section, frozen=True, kw_only=True):
    """What the pods of a plain Kubernetes cluster need. Its texts can use the answers."""

    labels: dict[str, str] = {}
    node_selector: dict[str, str] = {}
    tolerations: list[Toleration] = []
    gpu_resource: str = "nvidia.com/gpu"
    # The node's label that names its GPU model, and its value for each of the short names that members type.
    gpu_label: str = "nvidia.com/gpu.product"
    gpu_models: dict[str, str] = {}
    # Further claims, each with the folder at which pods see it.
    volumes: dict[str, str] = {}
    # Any other part of a pod's `spec`, as Kubernetes writes it.
    pod_spec: dict[str, Any] = {}
