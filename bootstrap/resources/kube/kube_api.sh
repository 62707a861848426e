# Asks the API server who you are and what you may do, and prints KEY=VALUE lines.
# It is given $context, $namespace, $pvc, $secret, $tokens, $may_refresh, $is_plain and a $workload to tell the phase of.
# It is also given the functions `stored_token` and `fresh_token`, which print the token of the newer runai.
# shellcheck disable=SC2154,SC2016

# A kubeconfig with the present token and no way to get another, so that no client refreshes one or opens a browser.
frozen='{{define "fields"}}{{range $k, $v := .}}{{if not (eq $k "extensions" "exec" "auth-provider" "as-user-extra" "as-groups")}}{{$k}}: {{printf "%#v" $v}}, {{end}}{{end}}{{end -}}
apiVersion: v1
kind: Config
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: { {{range .clusters}}{{template "fields" .cluster}}{{end}} }}]
users: [{name: u, user: { {{range .users}}{{with index .user "auth-provider"}}{{with index .config "id-token"}}token: {{printf "%q" .}}{{end}}{{else}}{{template "fields" .user}}{{end}}{{end}} }}]
{{range .users}}{{with index .user "exec"}}# program {{.command}}{{end}}{{end}}'
command -v kubectl >/dev/null || { echo "failure=kubectl is not installed" && exit 0; }
config=$(kubectl config view --raw --minify --flatten --context "$context" -o go-template="$frozen" 2>&1) || {
  echo "failure=kubectl cannot read the context $context"
  exit 0
}
case $config in
  *'# program runai' | *'# program '*/runai)
    if [ -n "$may_refresh" ]; then
      token=$(fresh_token) || case $? in
        137) echo "failure=runai gave no token in time" && exit 0 ;;
        *) echo "failure=Unauthorized" && exit 0 ;;
      esac
    else
      token=$(stored_token)
    fi
    [ -z "$token" ] || may_refresh='' config="${config%users: *}users: [{name: u, user: {token: \"$token\"}}]"
    ;;
esac
if [ -z "$may_refresh" ]; then
  case $config in
    *token:* | *client-key*) ;;
    *'# program '*) echo "failure=not asked" && exit 0 ;;
    # With no credentials at all, kubectl would ask for a user name.
    *) echo "failure=Unauthorized" && exit 0 ;;
  esac
fi

api() {
  if [ -n "$may_refresh" ]; then
    kubectl --context "$context" --request-timeout 6s "$@" 2>&1
  else
    command kubectl --kubeconfig /dev/fd/3 --request-timeout 6s "$@" 2>&1 3<<END
$config
END
  fi
}

review() {
  printf '{"apiVersion": "%s/v1", "kind": "%s", "spec": {%s}}' "$1" "$2" "$4" | api create --raw "/apis/$1/v1/$3" -f -
}

# fetch KEY OBJECT: prints whether it exists, and leaves it in $said.
fetch() {
  if said=$(api get --raw "/api/v1/namespaces/$namespace/$2"); then echo "$1=yes" && return; fi
  case $said in *NotFound*) echo "$1=no" ;; *) echo "$1=hidden" ;; esac
  return 1
}

may() {
  review authorization.k8s.io SelfSubjectAccessReview selfsubjectaccessreviews \
    "\"resourceAttributes\": {\"namespace\": \"$namespace\", \"verb\": \"$1\", \"resource\": \"$2\"${3:+, \"$3\": \"$4\"}}"
}

# What a claim that has no volume yet last heard from the cluster, such as that its storage class does not exist.
describe_claim() {
  case $said in *'"phase":"Bound"'*) return ;; esac
  columns='jsonpath={range .items[*]}unbound={.reason}: {.message}{"\n"}{end}'
  echo "unbound=:"
  api -n "$namespace" get events --field-selector "involvedObject.name=$pvc" --sort-by .lastTimestamp -o "$columns" | grep ^unbound=
}

# Only the tokens' names are printed.
describe_tokens() {
  names='go-template={{range $name, $_ := .data}}{{$name}} {{end}}'
  if said=$(api -n "$namespace" get secret "$tokens" --ignore-not-found -o "$names"); then echo "tokens=$said"; fi
}

# Of its content, only the registries' names are printed.
describe_secret() {
  fetch secret "secrets/$secret" || return 0
  case $said in *'"type":"kubernetes.io/docker'*) ;; *) echo no_login=yes ;; esac
  echo "registries=$(printf '%s\n' "$said" | sed -n 's/.*"[.]dockerconfigjson":"\([^"]*\)".*/\1/p' | base64 -d |
    tr -d ' \n' | grep -o '"[^"]*":{' | tr -d '"{' | sed 's/:$//' | xargs)"
  fetch account serviceaccounts/default || return 0
  printf '%s\n' "$said" | grep -q "\"imagePullSecrets\":\[[^]]*\"$secret\"" && return
  case $(may patch serviceaccounts) in *'"allowed":true'*) echo detached=mendable ;; *) echo detached=yes ;; esac
}

# Its pods are named after it. Until the first shows, only the note that `labstrap code` leaves tells of it.
describe_workload() {
  pods=/api/v1/namespaces/$namespace/pods
  for name in $(api get --raw "$pods" | grep -Eo "\"name\":\"$1(-[0-9]+-[0-9]+|-[a-z0-9]{5})?\"" | cut -d '"' -f 4 | sort -u); do
    api get --raw "$pods/$name" | sed -n "s/.*\"phase\":\"\([A-Za-z]*\)\".*/job|$name|\1/p"
  done
  [ -z "$(find "$HOME/.local/state/labstrap/submitted-$1" -mmin -10 2>/dev/null)" ] || echo "job|$1|Pending"
}

rights=$(may list pods) || {
  echo "failure=$(printf '%s\n' "$rights" | tail -n 1)"
  exit 0
}
case $rights in *'"allowed":true'*) echo allowed=yes ;; *) echo allowed=no ;; esac
echo "user=$(review authentication.k8s.io SelfSubjectReview selfsubjectreviews '' | sed -n 's/.*"username":"\([^"]*\)".*/\1/p')"
[ -z "$pvc" ] || { fetch pvc "persistentvolumeclaims/$pvc" && [ -n "$is_plain" ] && describe_claim; }
if [ -n "$is_plain" ]; then
  case $(may create pods subresource exec) in *'"allowed":true'*) ;; *) echo "forbidden=run commands in pods" ;; esac
  case $(may create jobs group batch) in *'"allowed":true'*) ;; *) echo "forbidden=create jobs" ;; esac
fi
[ -z "$tokens" ] || describe_tokens
[ -z "$secret" ] || describe_secret
[ -z "$workload" ] || describe_workload "$workload"
exit 0
