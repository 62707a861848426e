"""Ways to reach a machine: ssh, Fabric, Ansible, this process."""
