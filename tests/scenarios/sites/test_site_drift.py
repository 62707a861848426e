"""What a check notices of the site: names that are gone, and credentials that are about to end."""

import datetime
import subprocess

from support.cluster import AccountedCluster


def findings(run, name):
    return {each["id"].partition("/")[2]: each for each in run.results[name]["findings"]}


def test_slurm_is_asked_whether_it_would_take_the_usual_jobs(laptop):
    cluster = AccountedCluster()
    try:
        member = cluster.add_user()
        cluster.sh(f"""sacctmgr -i add qos long; sacctmgr -i add qos longer; sacctmgr -i add account def-pj
            sacctmgr -i add user {member.name} account=def-pj
            sacctmgr -i modify user {member.name} set qos+=long,longer""")
        laptop.profile("name: lab\nextends: generic\njobs: {options: [--qos=long]}\n")
        run = laptop.setup(member, "lab.yml", account="def-pj", gpu_type="a100", gpu_partition="gpu")
        assert run.results["jobs.site"]["detail"] == "sbatch would take your usual CPU and GPU job"

        cluster.sh(f"""sacctmgr -i delete user {member.name} account=def-pj
            sacctmgr -i modify user {member.name} set qos-=long""")
        assert laptop.check().results["jobs.site"]["status"] == "ok", "it was asked today"
        found = findings(laptop.check("--deep"), "jobs.site")
        assert [each["next"] for each in found.values()] == ["To go on: labstrap setup lab --set account=def-pi"]
        found = findings(laptop.repair("--set", "account=def-pi", name="lab"), "jobs.site")
        assert "the nearest is longer" in found["qos:long"]["detail"]

        laptop.profile("name: lab\nextends: generic\n")
        cluster.sh("scontrol update partition=cpu maxtime=10")
        found = findings(laptop.repair("--set", "gpu_type=a10", name="lab"), "jobs.site")
        assert "the nearest is a100" in found["gpu:a10"]["detail"] and "time limit" in found["job:CPU"]["detail"]
        cluster.sh("scontrol update partition=gpu state=down")
        run = laptop.check("--deep")
        assert "not up but down" in findings(run, "jobs.site")["partition:gpu"]["detail"]

        cluster.sh(
            "printf '#!/bin/sh\\necho no controller; exit 1' >/usr/local/bin/sinfo; chmod +x /usr/local/bin/sinfo"
        )
        assert findings(laptop.check("--deep"), "jobs.site").keys() == findings(run, "jobs.site").keys()
        assert not member.sh("sacct -n"), "nothing was submitted"
    finally:
        cluster.destroy()


def test_an_account_and_a_certificate_that_are_about_to_expire(laptop, member):
    soon = datetime.date.today() + datetime.timedelta(days=5)
    laptop.make_key()
    laptop.make_key("authority")

    def sign(validity):
        signing = ["ssh-keygen", "-q", "-s", "authority", "-I", "ada", "-V", validity, "id_ed25519.pub"]
        subprocess.run(signing, cwd=laptop.home / ".ssh", check=True)

    sign("-20h:+4h")
    assert not laptop.setup(member).having("warning"), "a day's certificate is renewed as a matter of routine"
    sign("-50w:+5d")
    member.host.sh(f"chage -E {soon} {member.name}")
    run = laptop.repair()
    assert run.results["ssh.account"]["detail"] == f"your account expires on {soon}"
    assert "certificate expires on" in run.results["ssh.certificate"]["detail"]
    sign("-50w:-1d")
    assert findings(laptop.check(), "ssh.certificate")["end"]["new"]
