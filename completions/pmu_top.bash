# shellcheck shell=bash
# Bash completion for pmu_top(1).

_pmu_top() {
    # shellcheck disable=SC2034 # _init_completion sets them.
    local cur prev words cword split
    _init_completion -s || return

    local choices="--url --once --format --interval --sort --filter --ca-file --cert-file
        --key-file --bearer-token-file --help --version"
    case $prev in
    --*-file)
        _filedir
        return
        ;;
    --format) choices="text json" ;;
    --sort) choices="remote share cost reads cpus memory verdict name" ;;
    --filter) choices="local memory_elsewhere node_full spans_nodes idle" ;;
    --url | --interval | --help | --version) return ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
}

complete -F _pmu_top pmu_top
