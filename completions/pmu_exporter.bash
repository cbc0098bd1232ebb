# shellcheck shell=bash
# Bash completion for pmu_exporter(8).

# Adds the lines of the standard input that start with the current word, in any letter case.
_pmu_exporter_offer() {
    local line
    while IFS= read -r line; do
        [[ ${line,,} == "${cur,,}"* ]] && COMPREPLY+=("$line")
    done
    __ltrim_colon_completions "$cur" # Bash takes a colon for the end of a word.
}

# Runs a listing command for the CPU, config and sources that the line names.
_pmu_exporter_list() {
    local i flag value flags=()
    for ((i = 1; i < ${#words[@]}; i++)); do
        flag=${words[i]%%=*}
        [[ $flag == --cpu || $flag == --source || $flag == --config.file ]] || continue
        value=${words[i + 1]-}
        [[ ${words[i]} == *=* ]] && value=${words[i]#*=}
        value=${value//[\"\'\\]/}
        flags+=("$flag=${value/#\~\//$HOME/}")
    done
    "${words[0]/#\~\//$HOME/}" "$@" "${flags[@]}" 2>/dev/null
}

# A name from a vendor's file ends up on the command line, so it must be a plain word.
_pmu_exporter_events() {
    _pmu_exporter_list events --format=tsv '*' | tail -n +2 | cut -f 1 |
        grep -Ex '[[:alnum:]_./:=,-]+'
}

_pmu_exporter_metrics() {
    printf '%s\n' topdown dram_latency socket_link_traffic energy
    _pmu_exporter_list metrics --format=json |
        sed -nE 's/^\t{3}"name":\s*"([[:alnum:]_:.]+)".*/\1/p'
}

# The error for an unknown CPU lists them.
_pmu_exporter_cpus() {
    "${words[0]/#\~\//$HOME/}" check --cpu='?' 2>&1 | sed -n 's/.*the names are: //p' | tr ' ' '\n'
}

# Completes the value of the flag before the cursor. Fails if there is no such flag.
_pmu_exporter_value() {
    local choices=()
    case $prev in
    --config.file) _filedir json ;;
    --output | --source) _filedir ;;
    --log.level) choices=(debug info warn error) ;;
    --format)
        choices=(table json)
        [[ $command == events ]] && choices+=(tsv)
        [[ $command == once ]] && choices+=(prometheus)
        ;;
    --aggregate) choices=(host socket numa_node core cpu) ;;
    -e | --event) _pmu_exporter_offer < <(_pmu_exporter_events) ;;
    -M | --metric) _pmu_exporter_offer < <(_pmu_exporter_metrics) ;;
    --cpu) [[ -z $cur ]] || _pmu_exporter_offer < <(_pmu_exporter_cpus) ;;
    --duration | --web.listen-address) ;;
    *) return 1 ;;
    esac
    ((${#choices[@]} == 0)) || _pmu_exporter_offer < <(printf '%s\n' "${choices[@]}")
    return 0
}

_pmu_exporter() {
    local cur prev words cword
    # shellcheck disable=SC2034 # _init_completion sets it.
    local split
    _init_completion -s -n : || return

    local i command=
    for ((i = 1; i < cword; i++)); do
        case ${words[i]} in
        --help | --version) return ;;
        --)
            _command_offset $((i + 1))
            return
            ;;
        --*=* | --strict | --dry-run) ;;
        --* | -e | -M) ((i++)) ;;
        *) command=${command:-${words[i]}} ;;
        esac
    done
    _pmu_exporter_value && return

    local choices=(--config.file --log.level --help --version)
    case ${command:-serve} in
    serve) choices+=(--web.listen-address) ;;
    once) choices+=(--duration --output --event --metric --aggregate --source --strict --format) ;;
    check) choices+=(--cpu --source --strict --dry-run --format) ;;
    events) choices+=(--cpu --source --format) ;;
    metrics) choices+=(--cpu --source --format) ;;
    verify) choices+=(--format) ;;
    esac
    if [[ $cur != -* && $command == events ]]; then
        _pmu_exporter_offer < <(_pmu_exporter_events)
    elif [[ $cur != -* && $command == metrics ]]; then
        _pmu_exporter_offer < <(_pmu_exporter_metrics)
    else
        [[ $cur != -* && -z $command ]] && choices=(serve once check events metrics verify)
        _pmu_exporter_offer < <(printf '%s\n' "${choices[@]}")
    fi
    return 0
}

complete -F _pmu_exporter pmu_exporter
