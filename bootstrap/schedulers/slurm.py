"""Slurm."""

import functools
import re
import shlex
from collections.abc import Iterable, Sequence

from bootstrap.features import workplace
from bootstrap.formats import templates
from bootstrap.resources.base import Resource
from bootstrap.resources.notice import Notice
from bootstrap.schedulers import job_limits, own_options, slurm_accounting, slurm_options, slurm_queue, slurm_trials
from bootstrap.schedulers.base import Accepted
from bootstrap.schedulers.batch import BatchScheduler
from bootstrap.schedulers.listed import Accounted, Gpus, Listed
from bootstrap.schedulers.own_options import NEXT_PART, OURS, Option
from bootstrap.schedulers.request import Awaited, Commands, Size
from bootstrap.schedulers.slurm_options import GRES, option
from bootstrap.schedulers.slurm_sizes import Sizing
from bootstrap.transport.host_lock import STATE_FOLDER
from bootstrap.transport.login_shell import in_login_shell, keeping_stdin
from bootstrap.transport.shell_library import Library

_LIBRARY = Library(__file__, "slurm.sh")
_REPEATING = Library(__file__, "slurm_repeating.sh")
_DAYS_LISTED = 7
_SITE_MEMORY = "@site-memory"
# These start a job's tasks themselves.
_LAUNCHERS = ("srun", "mpirun", "mpiexec")


class Slurm(BatchScheduler):
    directive = "#SBATCH"
    submit_program = "sbatch"
    cancel_program = "scancel"
    id_pattern = r"(?m)^(\d+)(?:;\S+)?$"
    task_variable = "SLURM_ARRAY_TASK_ID"
    grammar = slurm_options.GRAMMAR
    cannot_wait = cannot_repeat = ""
    # Whether labstrap's default memory is asked for. No node may have so much, and the site's default then stands.
    _has_default_memory = True

    @functools.cached_property
    def size(self) -> Size:
        size = slurm_options.size_of([*self._sizes, *self._gpu_options, *self._own])
        return size._replace(
            name=size.name or self.request.name,
            partition=size.partition or self.request.partition,
            gpu_fraction=self.request.gpu_fraction,
        )

    def options(self) -> list[str]:
        return [own_options.written(added) for added in self._added]

    def arguments(self) -> list[Option]:
        """List the options of the command line. SBATCH_ variables beat a script's lines, but not these."""
        theirs = [self._warning(given) for given in self._own_arguments if given.flag != GRES]
        return [*self._added, *theirs]

    def activation(self) -> list[str]:
        # Some sites' sbatch always adds --export=NONE, under which a step would not even find sh.
        lines = [*super().activation(), "export SLURM_EXPORT_ENV=ALL"]
        # A launcher's jobs would inherit these beside their own, and Lightning would not start its own processes.
        defaults = self._sizing.variables_of_defaults()
        return [*lines, f"unset {' '.join(defaults)}"] if defaults else lines

    def resources(self, feature: str) -> Iterable[Resource]:
        found = list(super().resources(feature))
        # A job cannot be tried while its account is still being waited for.
        is_complete = not any(isinstance(each, Notice) for each in found)
        return [*found, *slurm_trials.resources(self.context, Slurm)] if feature == "jobs" and is_complete else found

    def on_each_task(self, program: str) -> str:
        if program in _LAUNCHERS or self.size.tasks < 2:
            return ""
        # Since 22.05, a step does not inherit this option.
        return 'srun --unbuffered ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} '

    def wrap(self, has_tty: bool | None = None) -> str:
        # A shell is a step already, beside which a further one must run.
        flags = "" if has_tty is None else f"--overlap {'--pty' if has_tty else '--unbuffered'} "
        return re.sub(r"^srun ", f"srun {flags}", super().wrap())

    def repeating(self) -> str:
        return _REPEATING.text

    def own_warning(self) -> tuple[str, int]:
        values = [given.value for given in [*self._added, *self._own] if given.flag == "--signal"]
        found = re.fullmatch(r"(?i)(?:\w+:)?(?:SIG)?(\w+)(?:@(\d+))?", values[-1]) if values else None
        return (found[1].upper(), int(found[2] or 60)) if found else ("", 0)

    def functions(self) -> str:
        """Write the shell functions that the other commands begin with."""
        host = re.sub(r"[^\w.-]", "_", self.context.answers.text("host"))
        return f'clusters="$HOME/{STATE_FOLDER}/clusters-{host}"\n{_LIBRARY.text}'

    def read_id(self, said: str) -> str:
        """Find the job's id, which for a job on another cluster is NUMBER.CLUSTER."""
        number = super().read_id(said)
        return number and ".".join([number, *re.findall(r"(?m)^@cluster=(\S+)$", said)])

    def accepted(self, job_id: str, said: str) -> Accepted:
        job, size, notes = super().accepted(job_id, said)
        ours, theirs = job_limits.account(self.context, size), "".join(re.findall(r"(?m)^@account=(.*)$", said))
        if option("--account", ours) in self._added and theirs not in ("", ours):
            charged = (
                f"The job is charged to this setup's account {ours}, not to SBATCH_ACCOUNT={theirs} "
                f"of your shell there. To change that: {self.context.again} --set account=NAME"
            )
            notes = [*notes, charged]
        if _SITE_MEMORY in said:
            size = size._replace(megabytes=0)
            notes = [*notes, "Slurm refused the usual 4G for each CPU, so the job has the site's default. See --mem."]
        return Accepted(job, size, notes)

    def queue(self, job_id: str = "", with_past: bool = True) -> str:
        squeue = f"own_jobs {'-r ' if with_past else ''}-t all -O '{slurm_queue.SQUEUE_FIELDS}'"
        number = job_id.partition(".")[0]
        which = f"-j {number}" if number.isdigit() else f"-S now-{_DAYS_LISTED}days -E now"
        sacct = f'timeout 20 sacct -n -P -X -u "$(id -un)" -o {slurm_queue.SACCT_FIELDS} {which}'
        # Not every cluster has accounting.
        past = f"on_each_cluster past {sacct} 2>/dev/null || :" if with_past else ":"
        return f"{self.functions()}export SLURM_TIME_FORMAT=%s\non_each_cluster now {squeue} || exit\n{past}"

    def read_queue(self, text: str) -> list[Listed]:
        return slurm_queue.read_jobs(text)

    def owner(self, job_id: str) -> str:
        return f"{self.functions()}squeue --all -h -t all -j {job_id} -o owner=%u" if job_id.isdigit() else ":"

    def gpus(self) -> str:
        return f"{self.functions()}sinfo -h -N -O '{slurm_queue.SINFO_FIELDS}' | sed 's/^/gpu|/'"

    def read_gpus(self, text: str) -> list[Gpus]:
        return slurm_queue.read_gpus(text)

    def accounting(self, job_id: str) -> str:
        number, where = _number_and_cluster(job_id)
        sacct = f'timeout 20 sacct {where}-n -P -u "$(id -un)"'
        latest = f"$({sacct} -X -S now-{_DAYS_LISTED}days -o JobID | sed 's/[_+].*//' | sort -n | tail -n 1)"
        asking = f'{sacct} --duplicates --units=M -j "$job" -o {slurm_accounting.FIELDS}'
        return f"""{self.functions()}job={number or latest}; [ -z "$job" ] || {asking} | sed 's/^/used|/'"""

    def read_accounting(self, text: str, job_id: str) -> dict[str, Accounted]:
        return slurm_accounting.read(text, _number_and_cluster(job_id)[0])

    def logs(self, job: Listed) -> str:
        # Slurm forgets the file's name minutes after the end, but remembers the folder.
        number, where = _number_and_cluster(job.id)
        both = f"{number}_{job.task}" if job.task.isdigit() else number
        return f"""log=$(scontrol {where}show job {both} 2>/dev/null | sed -n 's/^ *StdOut=//p' | head -n 1)
[ -e "$log" ] || {{
  folder=$(sacct {where}-n -P -X -j {both} -o WorkDir 2>/dev/null | head -n 1)
  log=$folder/{shlex.quote(job.name)}-{number}.out
  [ -e "$log" ] || log=$folder/slurm-{both}.out
}}
[ -e "$log" ] && printf '@log=%s\\n' "$log\""""

    def cancel(self, job_id: str, tasks: Sequence[str] = (), is_whole: bool = True) -> str:
        number, where = _number_and_cluster(job_id)
        targets = [number] if is_whole else [f"{number}_{task}" for task in tasks]
        return f"{self.functions()}scancel {where}{' '.join(targets)}"

    def shell(self, script: str, has_tty: bool) -> str:
        job_limits.require_right_host(self.context, self.size)
        is_plain = not (self.request.options or self.request.partition)
        if self.context.profile.jobs.debug.shell and is_plain and job_limits.fits_debugging(self.context, self.size):
            return self._debugging_shell(script, has_tty)
        starting = f"exec srun {self._words_for_srun()} {_attached(script, has_tty)}"
        if plainer := self._with_site_memory():
            trial = f"srun --test-only {self._words_for_srun()} true >/dev/null 2>&1 </dev/null"
            return f"{trial} || exec srun {plainer._words_for_srun()} {_attached(script, has_tty)}\n{starting}"
        return starting

    def join(self, job: Listed, script: str, has_tty: bool) -> str:
        number, where = _number_and_cluster(job.id)
        squeue = f'unset "${{!SQUEUE_@}}"; squeue {where}--all -h'
        # srun takes a task of an array only by its own number.
        own_number = f"$({squeue} -j {number}_{job.task} -o %A | tail -n 1)" if job.task else number
        cpus = f"$({squeue} -j $job -o %c | tail -n 1)"
        # A login on the node would lie outside the job, and not see its GPUs as its own.
        step = f"{where}--jobid $job --overlap --nodes 1 --ntasks 1 --cpus-per-task {cpus}"
        return f"job={own_number}; exec srun {step} {_attached(script, has_tty)}"

    def editor_job(self) -> str:
        name, recorded = workplace.job_name(self.context), f"$(cat {self.tunnel_record()} 2>/dev/null)"
        ours = f'grep -e "|{name}\\$" -e "^job|{recorded}|"'
        listing = "own_jobs -t PENDING,CONFIGURING,RUNNING -o 'job|%i|%T|%j'"
        return in_login_shell(f"""{self.functions()}rows=$({listing}) || exit; echo "$rows" | {ours} || :""")

    def tunnel_record(self) -> str:
        """Name the host's file with the id of the job of the site's tunnel command, as a word for the shell."""
        return f'"$HOME/{STATE_FOLDER}/tunnel-{self.context.name}"'

    @functools.cached_property
    def _sizing(self) -> Sizing:
        return Sizing(self.context, self.request, self._own)

    @functools.cached_property
    def _sizes(self) -> list[Option]:
        array = [option("--array", self.request.array)] if self.request.array else []
        sizing = self._sizing
        return [*sizing.time(), *sizing.layout(), *sizing.memory(self._has_default_memory), *array]

    @functools.cached_property
    def _gpu_options(self) -> list[Option]:
        return self._sizing.gpus()

    @functools.cached_property
    def _added(self) -> list[Option]:
        """The options that labstrap and the profile add to the member's own."""
        context, request, size = self.context, self.request, self.size
        email = context.answers.text("email") if request.mail else ""
        log = f"{request.log}{'-%a' if size.array else ''}" if request.log else "%x-%j.out"
        before = {
            "--job-name": request.name,
            "--account": job_limits.account(context, size),
            "--partition": job_limits.partition(context, request, size),
        }
        after = {
            "--output": log,
            "--open-mode": "append" if request.log else "",
            "--mail-user": email,
            "--mail-type": "END,FAIL" if email else "",
            "--dependency": ",".join(f"afterok:{_slurms_name(awaited)}" for awaited in request.after),
            # Otherwise it would wait for ever after a failure.
            "--kill-on-invalid-dep": "yes" if request.after else "",
        }
        ours = [option(flag, value) for flag, value in before.items() if value]
        ours += self._sizes
        ours += [option(flag, value) for flag, value in after.items() if value]
        ours += self.grammar.read(["--requeue"] if request.repeat else [])
        return self._with_one_gres(self._with_site_options([*ours, *self._gpu_options], bool(size.gpus)))

    def _with_one_gres(self, added: list[Option]) -> list[Option]:
        """Join every --gres into one, since sbatch heeds only the last. A script's own needs no help."""
        if not any(found.flag == GRES for found in [*added, *self._own_arguments]):
            return added
        entries = slurm_options.gres_entries([*added, *self._own])
        return [*(found for found in added if found.flag != GRES), option(GRES, ",".join(entries) or "none")]

    def _kept(self, own: Option) -> Option | None:
        if own.flag != GRES or "gpus" not in self.request.given:
            return super()._kept(own)
        others = [entry for entry in own.value.split(",") if not slurm_options.is_gpu(entry)]
        return option(GRES, ",".join(others)) if others else None

    def _is_size(self, given: Option) -> bool:
        return super()._is_size(given) or any(map(slurm_options.is_gpu, slurm_options.gres_entries([given])))

    def _warning(self, given: Option) -> Option:
        """Aim --signal at a plain command, which is a step if it has several tasks, and else the batch shell's."""
        if given.flag != "--signal" or self.request.script:
            return given
        flags, _, signal = given.value.rpartition(":")
        is_step = self.size.tasks > 1 or self.wrap().startswith("srun ") or self.request.program in _LAUNCHERS
        flags = flags.upper().replace("B", "") + ("" if is_step else "B")
        return option("--signal", f"{flags}:{signal}" if flags else signal)

    def _unsupported(self) -> list[str]:
        problems = [f"labstrap cannot pass on {own.words[0]}" for own in self._own if own.subject == "impossible"]
        flags = {own.flag for own in self._own}
        if self.request.after and "--dependency" in flags:
            problems.append("--after and your own --dependency both say when the job starts, so give only one of them")
        if any("." in awaited.id for awaited in self.request.after) != bool(
            self.request.after and "--clusters" in flags
        ):
            problems.append("--after takes only a job of the cluster that this one goes to")
        if self.request.repeat and "--no-requeue" in flags:
            problems.append("--repeat puts the job back into the queue, which your own --no-requeue forbids")
        sizes = self.request.given - {"name", "time", "partition"}
        if sizes and any(own.subject == NEXT_PART for own in self._own):
            problems.append("each part of a heterogeneous job has its size in the script, so it takes none from a flag")
        return problems

    def _handing_over(self, commands: Commands) -> str:
        first = self._attempt(commands)
        if not (plainer := self._with_site_memory()):
            return f"{self.functions()}{first}\nreport $?"
        # Slurm does not refuse a job that waits for something else, as after --hold or --dependency.
        if self._own:
            per_node = self.size.megabytes // (self.size.nodes or self.size.tasks)
            partition = job_limits.partition(self.context, self.request, self.size)
            first = f"{shlex.join(['has_node_with', str(per_node), partition])} && {first}"
        return f"""{self.functions()}{first}
status=$?
if [ $status = 1 ]; then
{plainer._attempt(commands)}
status=$?
[ $status != 0 ] || echo {_SITE_MEMORY}
fi
report $status"""

    def _attempt(self, commands: Commands) -> str:
        words = [word for argument in self.arguments() for word in argument.words]
        return shlex.join(["submit", self.request.script_path, self.script(commands), *words])

    def _with_site_memory(self) -> "Slurm | None":
        """Give the same job without labstrap's default memory, if that is large enough to be why it is refused."""
        plainer = _WithSiteMemory(self.context, self.request)
        return plainer if self.size.cpus > 1 and plainer._sizes != self._sizes else None

    def _output_file(self, job_id: str) -> str:
        return super()._output_file(job_id.partition(".")[0])

    def _typed_cancel(self, job_id: str) -> str:
        number, where = _number_and_cluster(job_id)
        return f"scancel {where}{number}"

    def _words_for_srun(self) -> str:
        return shlex.join(word for argument in self.arguments() if argument.subject != OURS for word in argument.words)

    def _debugging_shell(self, script: str, has_tty: bool) -> str:
        """Ask the site's own command for the job. It is a script that may split words, so ours lies in a file."""
        values = {"gpus": str(self.size.gpus or ""), "charged_to": job_limits.account(self.context, self.size)}
        lines = templates.filled_lines(self.context.profile.jobs.debug.shell, values)
        step = f"srun --ntasks=1 {'--pty' if has_tty else '--unbuffered'} bash"
        return f"""file=$(mkdir -p "$HOME/{STATE_FOLDER}" && mktemp "$HOME/{STATE_FOLDER}/shell-XXXXXX") || exit
trap 'rm -f "$file"' EXIT
printf '%s\\n' {shlex.quote(keeping_stdin(script))} >"$file" || exit
{shlex.join(" ".join(lines).split())} {step} "$file\""""


class _WithSiteMemory(Slurm):
    _has_default_memory = False


def _number_and_cluster(job_id: str) -> tuple[str, str]:
    """Split an id into Slurm's number and, for another cluster, the option that leads there."""
    number, _, cluster = job_id.partition(".")
    return number, f"-M {shlex.quote(cluster)} " if cluster else ""


def _slurms_name(awaited: Awaited) -> str:
    return awaited._replace(id=_number_and_cluster(awaited.id)[0]).name


def _attached(script: str, has_tty: bool) -> str:
    return f"{'--pty' if has_tty else '--unbuffered'} bash -c {shlex.quote(keeping_stdin(script))}"


SCHEDULER = Slurm
