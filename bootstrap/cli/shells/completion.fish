# Completion of labstrap in fish.
function _labstrap
    set -l line (commandline -cp | string collect)
    set -l rows (env COMP_LINE="$line" _LABSTRAP_COMPLETE=line_complete labstrap 2>/dev/null | string match -rv '^$')
    if set -q rows[1]
        printf '%s\n' $rows
    else
        __fish_complete_path (commandline -ct)
    end
end
complete --command labstrap --no-files --keep-order --arguments '(_labstrap)'
