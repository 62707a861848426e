"""A real Apptainer image that is tiny, since it borrows the host's programs."""

from support import tools

BORROWED = "/usr/bin,/usr/lib,/usr/lib64,/usr/share,/etc/alternatives"


def make(cluster, member):
    """Returns its path. Only in it are there /stamp, and the Python package `framework`."""
    apptainer = tools.prefix("apptainer", "apptainer")
    cluster.sh(f"""echo 'prepend_path("PATH", "{apptainer}/bin")' >/opt/site/modules/apptainer.lua""")
    # An image is mounted through FUSE, which a cluster's users may open.
    cluster.sh("F=/run/image-fuse; [ -e $F ] || { mknod -m 666 $F c 10 229; mount --bind $F /dev/fuse; }")
    site = "base/usr/local/lib/python3.11/dist-packages"
    member.write(f"{site}/framework.py", "version = 'of the image'\n")
    member.write(f"{site}/framework-7.dist-info/METADATA", "Metadata-Version: 2.1\nName: framework\nVersion: 7\n")
    member.sh(f"""PATH=$PATH:{apptainer}/bin; mkdir -p base/etc; touch base/etc/passwd base/etc/group
        for each in bin lib lib64; do ln -s usr/$each base/$each; done
        echo inside >base/stamp; apptainer --silent build image.sif base""")
    return f"{member.home}/image.sif"
