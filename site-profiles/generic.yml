format: 1
name: generic
title: Another cluster or server
description: A Linux machine that you can log in to. Everything about it is asked or discovered.
help:
  admin: the host's admin
  network: If the host is on a campus network, connect to its VPN.
storage:
  quotas:
    quota: { tool: quota, if_installed: true }
