"""An isolated host that also runs Slurm, and is laid out like the sites."""

from pathlib import Path

from support import tools
from support.host import Host
from support.needs import free_port, need, wait_for

DISKUSAGE = """\
                            Description                Space         # of files
                      /home (user alice)        7GiB/  50GiB         61K/ 500K
                   /scratch (user alice)       25KB/  20TB            1 /1000K
                  /project (group alice)           0/2048k             0/1025
               /project (project def-pi)       90KB/1000GB            4 / 500K
--
On some clusters, a break down per user may be available by adding the option '--per_user'.
"""
LQUOTA = """\
+-----------------------------+-------------+------------------+------------------+------------------+
| Storage location:           | Quota type: | Used:            | Soft quota:      | Hard quota:      |
+-----------------------------+-------------+------------------+------------------+------------------+
| /cluster/home/alice         | space       |          3.20 GB |         45.00 GB |         50.00 GB |
| /cluster/home/alice         | files       |            25610 |           450000 |           500000 |
+-----------------------------+-------------+------------------+------------------+------------------+
| /cluster/shadow             | space       |          4.10 kB |          2.15 GB |          2.15 GB |
| /cluster/shadow             | files       |                2 |            50000 |            50000 |
+-----------------------------+-------------+------------------+------------------+------------------+
"""
HC = '[{"account_id": "agents", "quota": {"shared_gsu": 1000}, "usage": {"shared_gsu": 12.5, "shared_csu": 7}}]'
SHARE = "You are a member of the es_lab shareholder group on Euler.\n"


class Cluster(Host):
    nodes, has_accounting = 1, False

    def __init__(self):
        need("slurmctld", "slurmd", "sbatch", "munged", "virtualenv")
        super().__init__("test-login")
        folder = Path(__file__).parent
        self.sh((folder / "site.sh").read_text())
        accounting = (folder / "accounting.sh").read_text() if self.has_accounting else "start_accounting() { :; }"
        slurm = (folder / "slurm.sh").read_text()
        ports = " ".join(str(free_port()) for _ in range(self.nodes + 1))
        self.install_slurm()
        self.sh(f"set -- {ports}\nexec >/dev/null\n{accounting}\n{slurm}")
        wait_for(lambda: self.sh("sinfo -h -p cpu -o %T || :").strip() == "idle", "Slurm")

    def install_slurm(self):
        """The machine's own serves, unless a subclass has another."""

    def add_user(self, login="password", project="def-pi", **settings):
        """With what each site gives a new account: links to project space, scratch, and quotas."""
        if project:
            self.sh(f"groupadd -f {project}; install -d -m 2770 -g {project} /mnt/project/{project}")
        member = self.add_member(login, groups=("lab", project) if project else ("lab",), **settings)
        member.sh(f"mkdir -p projects links /mnt/scratch/users/{member.name}; ln -s ../projects links/projects")
        if project:
            member.sh(f"ln -s /mnt/project/{project} projects/")
        for command, output in {
            "diskusage_report": DISKUSAGE,
            "lquota": LQUOTA,
            "my_share_info": SHARE,
            "hc": HC,
        }.items():
            member.write(f".says-{command}", output)
        return member

    def prepare_for_images(self, member, apptainer):
        """Makes Apptainer a module. Returns the definition of a tiny image that needs no network."""
        need("busybox", "newuidmap")
        self.sh(f"""echo 'prepend_path("PATH", "{apptainer}/bin")' >/opt/site/modules/apptainer.lua""")
        member.sh("mkdir -p root/bin root/etc; touch root/etc/passwd root/etc/group; cp /bin/busybox root/bin/")
        member.sh("for name in sh cat; do ln -s busybox root/bin/$name; done")
        return f"Bootstrap: localimage\nFrom: {member.home}/root\n%post\n  echo made >/stamp\n"


class TwoNodeCluster(Cluster):
    """With Debian 12's Slurm 22.05, or with Debian 13's 24.11."""

    nodes, has_own_network = 2, True

    def __init__(self, version):
        self.version = version
        super().__init__()

    def install_slurm(self):
        if self.version == "22.05":
            return
        packages = tools.newer_debian_packages(
            "slurm-24.11",
            *("slurmctld", "slurmd", "slurm-client", "slurm-wlm-basic-plugins", "libc6", "libmunge2", "libjson-c5"),
            *("libjwt2", "libreadline8t64", "libhwloc15", "liblua5.1-0", "libnuma1", "liblz4-1", "libtinfo6"),
        )
        # The packages are unpacked by one program, since the C library changes under it.
        self.sh(f"""rm -r /usr/lib/*/slurm-wlm; echo CgroupPlugin=disabled >/etc/slurm/cgroup.conf
            tar -xf {packages}/all.tar -C / --keep-directory-symlink; ldconfig""")


class AccountedCluster(Cluster):
    """With Slurm's accounting database, whose daemon listens on every address."""

    has_own_network = has_accounting = True

    def __init__(self):
        need("slurmdbd", "mariadbd")
        super().__init__()

    def add_user(self, *arguments, **settings):
        member = super().add_user(*arguments, **settings)
        self.sh(f"sacctmgr -i add user {member.name} account=def-pi; scontrol reconfigure")
        return member

    def add_cluster(self, name, member):
        """A second controller on the same database. Its one node never starts, so its jobs wait."""
        self.sh(f"""exec >/dev/null; mkdir /var/spool/{name}; sacctmgr -i add cluster {name}
            sacctmgr -i add account def-pi cluster={name}
            sacctmgr -i add user {member.name} account=def-pi cluster={name}
            sed 's/^ClusterName=.*/ClusterName={name}/; s/^SlurmctldPort=.*/SlurmctldPort=7001/
              s/^SlurmdPort=.*/SlurmdPort=7002/
              s,^StateSaveLocation=.*,StateSaveLocation=/var/spool/{name},; $a SlurmctldPidFile=/run/{name}.pid' \\
              /etc/slurm/slurm.conf >/etc/slurm/{name}.conf
            slurmctld -f /etc/slurm/{name}.conf""")
        wait_for(lambda: self.sh(f"sinfo -M {name} >/dev/null 2>&1 && echo up || :"), "the second cluster")


class GridCluster(Host):
    """Debian's Grid Engine, whose daemons listen on every address, and Tcl Environment Modules."""

    has_own_network = True

    def __init__(self):
        packages = tools.debian_packages(
            "grid-engine", *(f"gridengine-{each}" for each in ("common", "client", "master", "exec"))
        )
        modules = tools.prefix("tcl-modules", "environment-modules")
        super().__init__("grid-login")
        start = Path(__file__).with_name("grid_engine.sh").read_text()
        self.sh(f"set -- {packages}\nexec >/run/grid-engine.log 2>&1\n{start}")
        self.sh(f"""rm -r /usr/share/lmod /etc/profile.d/lmod.sh; mkdir -p /opt/modules/python3 /opt/python/bin
            echo '. {modules}/init/bash; module use /opt/modules' >/etc/profile.d/modules.sh
            ln -s /usr/bin/python3 /opt/python/bin/python3
            printf '#%%Module\\nprepend-path PATH /opt/python/bin\\nsetenv SITE_PYTHON 3.11\\n' \\
                >/opt/modules/python3/3.11""")
