# Reading all that a job's record holds. POSIX sh, after contents.sh.
# shellcheck disable=SC2154,SC2086,SC2046,SC2034,SC2013,SC2094

# as_file NAME prints stdin as a file of the record. The bar at the end keeps a line from passing for one of our marks.
as_file() { name=$key/$1 LC_ALL=C awk '{ print ENVIRON["name"] ":" $0 "|" }'; }

about() { sed -n "s/^$1=//p" about; }

# print_details TASK WHOLE KEY...: with WHOLE, also the hash of each file and the uncommitted edits.
print_details() (
  task=$1 is_whole=$2
  shift 2
  for key; do
    run=$runs/$key
    cd "$run" || continue
    echo yes | as_file found
    project=$(about project) source=$root/$(about folder)
    for file in recipe command script changes packages ${is_whole:+hashes}; do [ ! -f $file ] || as_file $file <$file; done
    [ -f packages ] || as_file packages <packages-before
    # Format 1 kept the command only in the job's script.
    [ -f command ] || sed -n '/^work() {$/,$p' job.sh | sed '1d; /^export [A-Za-z_0-9]*=/,$d; /^exec .*"[$]@"$/,$d; s/^set -- //' | as_file command
    # A job that lives has not listed its files yet.
    if [ -n "$project" ] && [ -n "$(find "$runs/open/$key" -mmin -1)" ] && { [ ! -s finished ] || [ ! -e wrote ]; }; then
      changed_files
    else
      cat wrote
    fi | as_file wrote
    find . -maxdepth 1 \( -name 'use*' -o -name 'rounds*' \) -exec grep '' /dev/null {} + | as_file use
    for file in $(find . -maxdepth 1 -name "task${task:+-}${task:-*}" -exec grep -Lx exit=0 {} + | sort -t - -k 2n | head -n 20); do
      tail -c 2000 "log${file#./task}" | tail -n 8 | as_file "log${file#./task}"
    done
    [ -z "$is_whole" ] || [ -z "$(about commit)" ] || edits "$project" "$(about commit)" "$(about code)" --diff-filter=M | as_file patch
  done
) 2>/dev/null

# edits PROJECT FROM TO [OPTION] prints how two trees of a project's store differ.
edits() { git --git-dir="$root/.$1.labstrap/git" diff-tree -p ${4-} "$2" "$3" | head -c 200000; }

latest_key() { (cd "$runs" && printf '%s\n' [0-9]* | tail -n 1); } 2>/dev/null
