"""A fresh machine ends with a working GPU. The cards, the kernel's module and the driver's library are stand-ins."""

import subprocess
import threading

import pytest
from support import tools
from support.admin import NAME
from support.needs import SUPPORT, need, wait_for

from bootstrap.features import gpu
from bootstrap.profiles.machine_schema import Gpu

# The system's own driver takes the cards, unless NVIDIA's is installed.
AT_BOOT = """for tree in /sys/bus /sys/module; do mount -t tmpfs tmpfs $tree; done
for card in /sys/bus/pci/devices/0000:3b:00.0 /sys/bus/pci/devices/0000:af:00.0; do
  mkdir -p $card; echo 0x10de >$card/vendor; echo 0x030200 >$card/class
done
modprobe nvidia 2>/dev/null || mkdir /sys/module/nouveau"""
PROGRAMS = {
    "modinfo": 'case " $* " in *" nvidia "*) cat /usr/share/nvidia-module ;; *) exit 1 ;; esac',
    "modprobe": """[ -e /usr/share/nvidia-module ] || { echo "modprobe: FATAL: Module nvidia not found" >&2; exit 1; }
[ ! -d /sys/module/nouveau ] || { echo "modprobe: ERROR: could not insert 'nvidia': No such device" >&2; exit 1; }
install -D -m 444 /usr/share/nvidia-module /sys/module/nvidia/version; install -m 666 /dev/null /run/nvidiactl""",
    "shutdown": '[ "$*" = "-r now" ] && touch /run/restart',
}


@pytest.fixture
def nvidia(tmp_path):
    need("gpg", "gpg-agent", "dpkg-deb", "gcc")
    subprocess.run(["sh", SUPPORT / "nvidia.sh", SUPPORT / "libcuda_stand_in.c"], cwd=tmp_path, check=True)
    with tools.serving(tmp_path) as url:
        yield url


def test_a_fresh_machine_ends_with_gpus_that_compute(admin, make_bare_host, nvidia):
    node = make_bare_host()
    for name, script in PROGRAMS.items():
        node.sh(
            f"rm -f /usr/sbin/{name}; cat >/usr/sbin/{name}; chmod +x /usr/sbin/{name}",
            stdin=f"#!/bin/sh\n{script}\n".encode(),
        )
    node.sh(
        "rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*; cat >/etc/at-boot; sh -e /etc/at-boot",
        stdin=AT_BOOT.encode(),
    )
    admin.profile(f"  caches: []\nmachine: {{gpu: {{driver: 580, container_toolkit: yes, mirror: '{nvidia}'}}}}\n")
    admin.roster({"user": "ada", "key": admin.key})
    run = admin.provision(node, expect=4)
    assert run.having("waiting") == {"machine.gpu"} and run.results["machine.gpu"]["next"].endswith("--reboot")
    held = ["libcuda1", "nvidia-container-toolkit", "nvidia-driver-pinning-580", "nvidia-open"]
    assert node.sh("apt-mark showhold").split() == held and not (node.root / "run/restart").exists()

    def firmware():
        wait_for((node.root / "run/restart").exists, "the restart", 120)
        node.restart()

    restarting = threading.Thread(target=firmware)
    restarting.start()
    run = admin.repair("--reboot")
    restarting.join()
    assert run.results["machine.gpu.proof"]["detail"].startswith("2 cards computed rightly as ada")

    def problem(harm, *words, expect):
        node.sh(harm)
        results = admin.laptop.json(*words, expect=expect).results.values()
        (found,) = (each for each in results if each["status"] in ("drift", "waiting") and not each["blocked_by"])
        return found["detail"]

    check, repair, card = ["check", NAME], ["provision", NAME, "--yes"], "/sys/bus/pci/devices/0000:af:00.0"
    assert "could replace libcuda1" in problem("apt-mark unhold libcuda1", *check, expect=1)
    harm = "apt-mark hold libcuda1; echo 570.1 >/sys/module/nvidia/version"
    assert "its library is 580.95.05, and the kernel still runs 570.1" in problem(harm, *check, expect=4)
    assert "lost the card at 0000:af:00.0" in problem(f"modprobe nvidia; touch {card}/fallen", *check, expect=4)
    assert "vanished from the machine: NVIDIA L4 at 0000:af" in problem(f"mv {card} /sys/bus/", *check, expect=4)
    harm = f"mv /sys/bus/0000* {card}; rm {card}/fallen /var/lib/labstrap/gpus; chmod 600 /run/nvidiactl"
    assert "ada cannot compute on the NVIDIA L4 at 0000:3b:00.0: cuInit gives CUDA_ERROR_NO_DEVICE" in problem(
        harm, *repair, expect=1
    )
    harm = "modprobe nvidia; echo GPU-0000:af:00.0 >/run/faulty"
    assert "at 0000:af:00.0: its results are wrong" in problem(harm, *repair, expect=1)
    node.sh("rm -r /run/faulty /sys/module/nvidia")
    assert admin.repair().changed == {"machine.gpu", "machine.gpu.proof"}


@pytest.mark.parametrize(
    ("platform", "wanted", "expected"),
    [
        (
            "ubuntu24.04-aarch64",
            Gpu(driver="latest"),
            ["/ubuntu2404/sbsa'", "('linux-headers-KERNEL',)", "nvidia-open"],
        ),
        (
            "rocky9-x86_64",
            Gpu(driver="580", kernel_module="proprietary"),
            ["/rhel9/x86_64'", "580-dkms", "cuda-drivers"],
        ),
        ("almalinux8-x86_64", Gpu(driver="latest"), ["/rhel8/", "'open-dkms'"]),
        (
            "ubuntu22.04-x86_64",
            Gpu(driver="570", source="distribution", container_toolkit=True),
            ["nvidia-headless-570-server-open", "/stable/deb/amd64", "nvidia-container-toolkit"],
        ),
    ],
)
def test_each_system_gets_its_own_packages(platform, wanted, expected):
    recipe = repr(gpu._recipe(wanted, platform))
    assert all(each in recipe for each in expected), recipe
