# A cluster's layout and modules, and stand-ins for the sites' own commands. Those read the member's ~/.says-COMMAND.
set -eu
mkdir -p /opt/site/python/bin /opt/site/modules/python /opt/site/modules/stack /opt/site/stack/python \
  /opt/site/scipy/lib/python3.11/site-packages/sitenumpy-2.1.0+computecanada.dist-info /mnt/wheelhouse
for folder in scratch project cluster pfss; do mkdir -p /mnt/$folder; done
mkdir -m 1777 /mnt/scratch/users
ln -s /usr/bin/python3 /opt/site/python/bin/python3
ln -s /usr/bin/python3 /opt/site/python/bin/python
# As on the clusters, virtualenv comes only with the module.
mv /usr/bin/virtualenv /opt/site/python/bin/
cd /opt/site
python='prepend_path("PATH", "/opt/site/python/bin")'
echo "$python setenv(\"SITE_PYTHON\", \"flat\")" >modules/python/3.11.lua
echo "$python setenv(\"SITE_PYTHON\", \"stack\")" >stack/python/3.11.2.lua
echo 'prepend_path("MODULEPATH", "/opt/site/stack")' >modules/stack/2024-06.lua
echo 'setenv("http_proxy", "http://127.0.0.1:1")' >modules/eth_proxy.lua
echo 'prepend_path("PYTHONPATH", "/opt/site/scipy/lib/python3.11/site-packages")' >modules/scipy-stack.lua
printf 'Metadata-Version: 2.1\nName: sitenumpy\nVersion: 2.1.0+computecanada\n' >"$(echo scipy/lib/*/*/*)/METADATA"
echo /opt/site/modules >>/etc/lmod/modulespath
cat >/etc/profile.d/site.sh <<'END'
export SCRATCH="/mnt/scratch/users/$USER" PIP_FIND_LINKS=/mnt/wheelhouse PIP_INDEX_URL=http://127.0.0.1:1/simple
PATH=$PATH:/opt/site/bin
END
mkdir bin
for command in diskusage_report lquota my_share_info hc; do
  # shellcheck disable=SC2016
  printf '#!/bin/sh\ncat "/home/$(id -un)/.says-%s"\n' $command >bin/$command
done
cat >bin/avail_wheels <<'END'
#!/bin/sh
echo "$1" >>"$HOME/.asked-avail_wheels"
printf 'name    version    python    arch\n------  ---------  --------  -------\n'
ls /mnt/wheelhouse | sed -n "s/^\($1\)-\([^+-]*\).*/\1  \2  py3  generic/p"
END
cat >bin/nvidia-smi <<'END'
#!/bin/sh
case $* in *"--query-gpu=name --format=csv,noheader"*) echo "NVIDIA H100 80GB HBM3" ;; *) exit 2 ;; esac
END
chmod +x bin/*
