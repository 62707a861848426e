# Who can log in to a machine, or become root there. Each line that is printed has fields between tabs.

# sudo_lines FILE DEPTH prints it, and all that it includes. It starts no program, since that is what a check pays for.
sudo_lines() (
  [ -f "$1" ] && [ "$2" -lt 8 ] || exit 0
  number=0
  while IFS= read -r line || [ -n "$line" ]; do
    number=$((number + 1)) text=${line#"${line%%[![:blank:]]*}"}
    case $text in '' | '#' | '#'[!0-9]*) ;; *) printf 'rule\t%s\t%s\t%s\n' "$1" $number "$line" ;; esac
    case $text in [#@]include[[:blank:]]* | [#@]includedir[[:blank:]]*) path=${text#*[[:blank:]]} ;; *) continue ;; esac
    path=${path#"${path%%[![:blank:]]*}"} && path=${path%"${path##*[![:space:]]}"}
    path=${path#\"} && path=${path%%\"*}
    case $path in /*) ;; *) path=${1%/*}/$path ;; esac
    [ -d "$path" ] || sudo_lines "$path" $(($2 + 1))
    for file in "$path"/*; do
      case ${file##*/} in *.* | *~) ;; *) sudo_lines "$file" $(($2 + 1)) ;; esac
    done
  done <"$1"
)

# find_sshd sets $sshd_title and $sshd_config, from the sshd that runs.
find_sshd() {
  PATH=$PATH:/usr/sbin:/sbin sshd_title='' sshd_config=/etc/ssh/sshd_config
  read -r listener </run/sshd.pid && sshd_title=$(tr '\0' ' ' <"/proc/$listener/cmdline")
  case $sshd_title in *' -f'*/*) named=/${sshd_title#*' -f'*/} sshd_config=${named%% *} ;; esac
} 2>/dev/null

# sshd_settings USER prints what sshd would apply to that account.
sshd_settings() { sshd -T -f "$sshd_config" -C "user=$1,host=localhost,addr=127.0.0.1,laddr=127.0.0.1,lport=22"; }

# allowed_by_sshd prints the names in all its AllowUsers lines, which add up.
allowed_by_sshd() {
  find_sshd
  sshd_settings root 2>/dev/null | awk 'tolower($1) == "allowusers" { $1 = ""; print }'
}

# matched_lines FILE DEPTH CRITERIA prints the lines that lie under a Match, there and in all that it includes.
matched_lines() (
  [ -f "$1" ] && [ "$2" -lt 16 ] || exit 0
  number=0 criteria=$3
  while IFS=' 	=' read -r word rest || [ -n "$word" ]; do
    number=$((number + 1))
    case $word in
      '' | '#'*) ;;
      [Mm][Aa][Tt][Cc][Hh]) criteria="$3 $rest" ;;
      [Ii][Nn][Cc][Ll][Uu][Dd][Ee])
        for pattern in $rest; do
          pattern=${pattern#\"} && pattern=${pattern%%[\"[:cntrl:]]*}
          case $pattern in /*) ;; *) pattern=/etc/ssh/$pattern ;; esac
          for file in $pattern; do matched_lines "$file" $(($2 + 1)) "$criteria"; done
        done
        ;;
      *) [ -z "$criteria" ] || printf 'matched\t%s\t%s\t%s\t%s\n' "$word" "$1" $number "$criteria" ;;
    esac
  done <"$1"
)

# settings_of NAME USER prints the settings of that account which decide who gets in, under this name.
settings_of() {
  if ! said=$(sshd_settings "$2" 2>&1); then
    ! command -v sshd >/dev/null || printf 'unreadable\t%s\n' "${said%%[[:cntrl:]]*}"
    said='authorizedkeysfile .ssh/authorized_keys .ssh/authorized_keys2'
  fi
  printf '%s\n' "$said" | awk -v name="$1" -v wanted="^($deciding)\$" '
    { key = tolower($1); $1 = "" }
    key ~ wanted { print "setting\t" name "\t" key "\t" substr($0, 2) }'
}

# key_files MEMBERS turns settings and accounts into the files that sshd reads keys from.
# A member's usual two are left out, since they are looked at with the roster's keys.
key_files() {
  awk -F '\t' -v members=" $1 " '
    $1 == "setting" { if ($3 == "authorizedkeysfile") files[$2] = $4; next }
    split($0, account, ":") == 7 && !seen[account[1]]++ {
      user = account[1]; home = account[6]
      count = split(user in files ? files[user] : files["*"], patterns, " ")
      for (n = 1; n <= count; n++) {
        path = ""; rest = patterns[n]; sub(/^~\//, "", rest)
        while (match(rest, /%./)) {
          token = substr(rest, RSTART + 1, 1)
          path = path substr(rest, 1, RSTART - 1) (token == "h" ? home : token == "u" ? user : token == "U" ? account[3] : token)
          rest = substr(rest, RSTART + 2)
        }
        path = path rest
        if (path !~ /^\//) path = home "/" path
        is_usual = path == home "/.ssh/authorized_keys" || path == home "/.ssh/authorized_keys2"
        if (patterns[n] != "none" && !(is_usual && index(members, " " user " "))) print user, account[3], account[4], path
      }
    }'
}

# is_surely_absent PATH. Root may be squashed in a home, and then cannot tell.
is_surely_absent() {
  case $1 in *[*?[]*) return 1 ;; esac
  above=$1
  while [ -n "$above" ] && [ ! -e "$above" ]; do above=${above%/*}; done
  [ "$above" != "$1" ] && [ -x "$above/" ]
}

# ssh_ways MEMBERS prints sshd's settings, each account's keys, and the certificate authorities.
# shellcheck disable=SC2016,SC2086
ssh_ways() {
  deciding='authorizedkeysfile|authorizedkeyscommand|trustedusercakeys|permitrootlogin|pubkeyauthentication'
  deciding="$deciding|hostbasedauthentication|gssapiauthentication"
  find_sshd
  case $sshd_title in *' -o'*) printf 'options\t%s\n' "$sshd_title" ;; esac
  [ ! -e /etc/krb5.keytab ] || echo keytab
  settings=$(settings_of '*' root)
  # Asking sshd about each account takes long, and gives the same answer unless a Match has one of these settings.
  if matched_lines "$sshd_config" 0 '' | grep -iE "^matched.($deciding)[[:space:]]"; then
    settings=$(
      settings_of '*' labstrap-nobody
      for user in $({ cut -d : -f 1 /etc/passwd; printf '%s\n' $1; } | sort -u); do settings_of "$user" "$user"; done
    )
  fi
  printf '%s\n' "$settings"
  # A directory's members are in no file here.
  { printf '%s\n' "$settings"; cat /etc/passwd; case $settings in *%[uU]*) getent passwd $1 ;; esac; } | key_files "$1" |
    while read -r user uid gid path; do
      # As that account, as sshd does. From OpenSSH 10 on, the path may be a pattern.
      is_surely_absent "$path" || setpriv --reuid "$uid" --regid "$gid" --init-groups sh -c \
        'IFS=; awk -v user="$0" "/^[^#]*AAAA/ { print \"key\t\" user \"\t\" FILENAME \"\t\" \$0 }" $1' "$user" "$path"
    done 2>/dev/null
  case $settings in *"trustedusercakeys	/"*) ;; *) return 0 ;; esac
  printf '%s\n' "$settings" | awk -F '\t' '$3 == "trustedusercakeys" && $4 ~ /^\// && !seen[$4]++ {
    while ((getline line <$4) > 0) print "authority\t" $4 "\t" line }'
}

# key_of_connection PID PEER prints the fingerprint that sshd has logged for a login of root's.
key_of_connection() {
  address=${2%:*} && address=${address#[} && address=${address%]} && address=${address#::ffff:}
  case $sshd_title in *' -E'*/*) own_log=/${sshd_title#*' -E'*/} ;; *) own_log= ;; esac
  {
    cat /var/log/auth.log.1 /var/log/auth.log /var/log/secure ${own_log:+"${own_log%% *}"}
    timeout 5 journalctl -q -b -o cat "_PID=$1" "_PID=$(ps -o ppid= -p "$1" | tr -d ' ')"
  } 2>/dev/null | grep -aF " for root from $address port ${2##*:} ssh2" |
    sed -nE 's,^(.*: )?Accepted [^ ]+ for root from [^ ]+ port [0-9]+ ssh2(: [^ ]+ (SHA256:[^[:space:]]+))?.*,=\3,p' | tail -n 1
}

# root_connections prints each of root's other connections: its process, its peer, its key (= alone for none, and
# nothing if the logs do not say), and whether a key of root's has been revoked since it began.
root_connections() {
  above=$$ own=' '
  while [ "$above" -gt 1 ] && read -r status <"/proc/$above/stat"; do
    own="$own$above " status=${status##*) ? } above=${status%% *}
  done
  grep -lszE '^sshd(-session)?: root(@.*)? *$' /proc/[0-9]*/cmdline | while IFS=/ read -r _ _ pid _; do
    case $own in *" $pid "*) continue ;; esac
    peer=$(ss -Htnp state established | awk -v pid="pid=$pid," 'index($0, pid) { print $4; exit }')
    age=$(ps -o etimes= -p "$pid") || continue
    since=$(find ~root/.ssh/authorized_keys.revoked -newermt "-$((age)) seconds" -printf revoked)
    printf 'connection\t%s\t%s\t%s\t%s\n' "$pid" "$peer" "$(key_of_connection "$pid" "$peer")" "$since"
  done
} 2>/dev/null

# ways_in GROUPS MEMBERS prints sudo's rules, those groups and the rules', and all that sshd lets in.
ways_in() {
  cd / || exit
  rules=$(sudo_lines /etc/sudoers 0)
  printf '%s\n' "$rules"
  printf '%s\n' "$rules" | awk -F '\t' -v usual="$1" '
    BEGIN { gsub(" ", "\n", usual); print usual }
    { text = $0; while (match(text, /"%[^"]+|%(\\.|[^ \t,:])+/)) {
        name = substr(text, RSTART, RLENGTH); text = substr(text, RSTART + RLENGTH)
        sub(/^"?%#?/, "", name); gsub(/\\/, "", name); print name } }' |
    tr '\n' '\0' | xargs -0 getent group -- | sed 's/^/group:/'
  ! grep -qE '^sudoers:.*(sss|ldap)' /etc/nsswitch.conf 2>/dev/null || echo directory_rules
  ssh_ways "$2"
  root_connections
}
