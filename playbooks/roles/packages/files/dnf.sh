# Usage: dnf.sh NAME... Installs those that are lacking, goes on past a failure, and prints "changed" if it added one.
# With $pretend it only says so.
# NAME=VERSION is what dnf writes as NAME-VERSION.
spelled() { echo "$1" | sed 's/=/-/'; }
has() {
  case $1 in
    *=*) dnf -qC list --installed -- "$(spelled "$1")" >/dev/null 2>&1 ;;
    *) rpm -q --whatprovides -- "$1" >/dev/null ;;
  esac
}
add() { dnf -qy install -- "$(spelled "$1")" >&2; }

add_epel() {
  # RHEL's own repositories lack it.
  add epel-release || add "https://dl.fedoraproject.org/pub/epel/epel-release-latest-$release.noarch.rpm"
}

# EPEL's packages need libraries from a repository that is off at first, and that each maker names differently.
enable_builder() {
  names="crb|powertools|ol${release}_codeready_builder|codeready-builder-for-rhel-$release-($(uname -m)|rhui)-rpms"
  repository=$(dnf -q repolist --disabled | cut -d ' ' -f 1 | grep -iEx "$names" | head -n 1)
  case $repository in
    '') return ;;
    codeready-*) subscription-manager repos --enable "$repository" >&2 && return ;;
  esac
  { has dnf-plugins-core || add dnf-plugins-core; } && dnf -q config-manager --set-enabled "$repository" >&2
}

release=$(rpm -E '%{?rhel}') status=0 builder_is_due=yes
# One at a time, since an earlier one may bring the repository of a later one.
for name; do
  # Fedora has no EPEL, and needs none.
  if has "$name" || [ "$name:$release" = epel-release: ]; then continue; fi
  if [ -n "${pretend-}" ]; then echo changed && continue; fi
  if [ -n "$builder_is_due" ] && has epel-release; then
    builder_is_due=
    enable_builder
  fi
  if [ "$name" = epel-release ]; then add_epel; else add "$name"; fi && echo changed || status=1
done
exit $status
