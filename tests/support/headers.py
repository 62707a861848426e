"""Tops of job scripts: the kinds that sites' guides teach, and seeded ones."""

import random

USUAL = [
    "--ntasks=8 --mem-per-cpu=1G",
    "-n 4\n#SBATCH --gpus=1 --gres=scratch:10\n#SBATCH --time=4:00:00",
    "--nodes=2\n#SBATCH --ntasks-per-node=192\n#SBATCH --time=1-0:0:0",
    "--cpus-per-task=128",
    "--ntasks=4 --ntasks-per-node=2 --gpus-per-task=l40s:1",
    "--exclusive -t 90",
    "--gres=gpu:a100:2,scratch:5 --tasks-per-node 2 -c4 --mem=32000M  # a remark",
    "--nodes=1-2 --ntasks=4 --gpus-per-task=h100:1 --cpus-per-gpu=3 --mem-per-gpu=2G",
    "--time=0-3\n\n# a comment\n  #SBATCH --time=9\n##SBATCH -c 9\n#SBATCH\t--mail-type=ALL\ntrue\n#SBATCH -c 7",
    "--job-name='two words' --mem=0 --array=1-3%2\n#PBS -l walltime=02:00:00",
    "-n1 -c2 --mem=1G\n#SBATCH hetjob\n#SBATCH -n3 --gpus=1 --hold",
]


def generated(seed):
    choose = random.Random(seed).choice
    nodes = choose(["", "", "--nodes=2", "-N 1", "-N2"])
    tasks = choose(["", "--ntasks=2", "-n 6", "--ntasks-per-node=3", "--tasks-per-node=2", "-n2 --ntasks-per-node=2"])
    gpus = choose(["", "", "--gpus=2", "-G a100:2", "--gres=gpu:2", "--gres gpu:h100:1,scratch:1", "--gpus-per-node=3"])
    cpus = choose(["", "-c 2", "--cpus-per-task=5", "--cpus-per-t 3", *(["--cpus-per-gpu=3"] if gpus else [])])
    memory = choose(["", "--mem=3G", "--mem 700", "--mem-per-cpu=512M", *(["--mem-per-gpu=2g"] if gpus else [])])
    time = choose(["", "-t 7", "--time=12:30", "--time 1:2:3", "--time=2-1", "--time=1-02:03", "-t0-0:5:1"])
    options = [option for option in (nodes, tasks, gpus, cpus, memory, time) if option]
    random.Random(seed).shuffle(options)
    return "".join(option + choose([" ", "\n#SBATCH "]) for option in options) + "--comment=generated"
