format: 1
name: haas
title: EPFL HaaS
description: A reserved iccluster node, or an RCP login host, with the lab's NFS share.
checked: 2026-12-25
sources:
  - The EPFL IC guide "IC compute and storage" (March 2023), for iccluster nodes and the portal
  - The epfml/getting-started guide (March 2026) and other labs' RCP guides of 2026, for the RCP hosts
help:
  desk: support-icit@epfl.ch for iccluster nodes, supportrcp@epfl.ch for RCP
  network: Off campus, connect to the EPFL VPN (vpn.epfl.ch) first.
markers: ["iccluster[0-9]*", "haas[0-9][0-9][0-9]*", jumphost.rcp.epfl.ch]

storage:
  quotas:
    share: { tool: df, when: homes }
    quota: { tool: quota, if_installed: true }

questions:
  host:
    help: Your lab's reserved node, such as iccluster042.iccluster.epfl.ch, or RCP's jumphost.rcp.epfl.ch.
    lab_help: The lab's reserved node, such as iccluster042.iccluster.epfl.ch, or RCP's jumphost.rcp.epfl.ch.
    mistakes:
      '\d{1,3}|iccluster\d+': write the whole name, such as iccluster042.iccluster.epfl.ch
  user:
    prompt: Your GASPAR user name
    help: The short name that you sign in to EPFL with. If you were told to log in as root, type root.
    mistakes:
      '.*@epfl\.ch': this is an e-mail address; the GASPAR name is the short one, with no @
  second_factor:
    default: "no"
  homes:
    lab_help: On RCP it looks like /mnt/LAB/scratch/homes. Leave it empty if the lab has none.
  group:
    lab_help: Such as NLP-unit; groups.epfl.ch lists them. Leave it empty for each member's own.

guidance:
  - title: Getting an iccluster node
    hosts: "iccluster*"
    after: [refused, closed, denied]
    steps:
      - Ask whether the lab shares a node already. Only IC-IT can end a reservation early.
      - In the IC Cluster portal, signed in with your lab's accreditation, use Reservations > Make a reservation.
      - Under My Servers > Setup, add only your own node, since a setup erases its disks. Tick the lab's customization.
      - Wait until My Servers > List says "Boot OS from local hard disk". With GASPAR logins it takes 30 to 40 minutes.
  - title: Getting onto RCP
    hosts: "*.rcp.epfl.ch"
    after: [denied]
    steps:
      - A lab admin adds you to the lab's group at groups.epfl.ch; you cannot do it yourself.
      - The first login is by your GASPAR password.
