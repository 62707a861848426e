# CMS at Fermilab's LPC, after the CMSDAS pre-exercises: a Kerberos login, and a grid proxy on the host.
format: 1
name: cmslpc
title: CMS LPC at Fermilab
sources: [github.com/FNALLPC/cms-das-pre-exercises]
help: { admin: the school's instructors }
questions:
  realm: { prompt: Kerberos realm, default: FNAL.GOV, asked: review }
  release: { prompt: CMSSW release to work in, default: CMSSW_13_0_13, asked: review }
  cms_setup: { prompt: The experiment's shell script, default: /cvmfs/cms.cern.ch/cmsset_default.sh, asked: review }
  voms: { prompt: Options for voms-proxy-init, default: -voms cms, asked: review }
  git_name: { when: "", asked: always }
  git_email: { when: "", asked: always }
answers:
  host: cmslpc-el8.fnal.gov
  key: none
  second_factor: "no"
  # The home has only 2 GB.
  homes: ~/nobackup
  python: none
steps:
  cern: { title: Get a CERN account, how: Register with CMS through your institute. }
  fermilab: { title: Get a Fermilab account, how: Ask for it with access to the LPC. }
  kerberos: { title: Set up Kerberos on this laptop, how: "Install it, with Fermilab's krb5.conf." }
  certificate:
    title: Install your grid certificate
    how: Put usercert.pem and userkey.pem into ~/.globus on the host, and join the cms VO.
    proof: none
  github: { title: Get a GitHub account, how: CMSSW is developed there., proof: none }
ssh_options:
  GSSAPIAuthentication: "yes"
  GSSAPIDelegateCredentials: "yes"
  ForwardX11: "yes"
  ForwardX11Trusted: "yes"
login:
  renew: kinit -f {{ user }}@{{ realm }}
  check: klist -s
  also:
    proxy:
      place: remote
      renew: voms-proxy-init {{ voms }}
      check: voms-proxy-info -exists -valid 1:00
resources:
  - block: ~/.bash_profile
    reason: The experiment's commands, at each login
    content: . {{ cms_setup | sh }}
  - run: scram project CMSSW {{ release | sh }}
    in: "{{ homes }}/{{ user }}"
    creates: "{{ homes }}/{{ user }}/{{ release }}"
    reason: A release area to work in
