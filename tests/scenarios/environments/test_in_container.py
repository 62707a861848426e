"""A venv on top of the container that jobs run in, with the real Apptainer."""

import json

import pytest
from support import images, packages
from support.matrix import Scene

TRAIN = "import framework, sys, tiny; print(framework.version, tiny.version, open('/stamp').read().strip(), sys.prefix)"


@pytest.mark.matrix
def test_a_venv_has_the_images_python_and_its_packages(laptop, cluster):
    member = cluster.add_user()
    packages.offer_packages(member, tiny="1.0")
    wrap = f"apptainer exec --cleanenv --bind {images.BORROWED},/mnt/wheels {images.make(cluster, member)}"
    laptop.profile(json.dumps({"name": "lab", "extends": "haas", "jobs": {"modules": ["apptainer"], "wrap": wrap}}))

    run = laptop.setup_with_share(member, "lab.yml", python="venv", packages="tiny", scheduler="slurm", caches="")

    own = run.results["python.in_container"]
    assert own["detail"] == "a virtual environment in the container with tiny"
    job = json.loads(laptop.json("job", "lab", "--test").out)["job"]
    assert (job["environment"], job["imported"]) == (own["path"], ["tiny"])
    Scene("container", laptop, cluster, member.name, ENV=own["path"]).play(1)

    # No index has `framework`, so only the image's own can satisfy the project.
    folder = laptop.project("thesis", {"requirements.txt": "framework>=7\ntiny\n", "train.py": TRAIN})
    said = laptop.run("run", "lab", "--", "python", "train.py", cwd=folder)
    assert "of the image 1.0 inside " in said.out and said.out.endswith("/in-container/project-thesis\n")
    assert "not installed" not in said.text
    laptop.project("thesis", {"requirements.txt": "framework>=8\n"})
    assert (
        "as it was before" in laptop.sync(folder, name="lab", expect=1).results["projects.thesis.in_container"]["next"]
    )
