"""Runs the named benchmarks, or all, and prints each as a Markdown table."""

import sys

import cache_move
import fleets
import history
import jobs
import member
import projects

BENCHMARKS = {
    "member": member.beside_the_peers,
    "members": fleets.members,
    "hosts": fleets.hosts,
    "scaling": fleets.scaling,
    "startup": member.startup,
    "cache_move": cache_move.beside_cp,
    "import": projects.first_import,
    "sync": projects.syncing,
    "run": jobs.submitting,
    "run_growth": jobs.growth,
    "show": history.looking_back,
    "measuring": history.cost_of_measuring,
    "packages": projects.checking,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        sys.stdout.write(f"\n{name}\n")
        for row in BENCHMARKS[name]():
            sys.stdout.write(
                f"| {' | '.join(f'{cell:.3g} s' if isinstance(cell, float) else cell for cell in row)} |\n"
            )
            sys.stdout.flush()
