# shellcheck shell=bash
# What the scripts share. Source it.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
export HOME=${HOME:-~}
# shellcheck disable=SC2034 # For the scripts.
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pmu_exporter

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo; run this as root, then try again: $*"
    fi
}

is_installed() {
    [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Debian starts and enables a server when it installs it. The tests start their own on loopback.
install_without_services() {
    local package units=() status=0
    for package; do
        [[ $package != prometheus* ]] || units+=("$package.service")
    done
    command -v systemctl >/dev/null || [[ " $* " == *" systemd "* ]] || units=()

    [[ ! -d /run/systemd/system || ${#units[@]} == 0 ]] ||
        as_root systemctl --quiet --runtime mask "${units[@]}"
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -o DPkg::Lock::Timeout=600 -o DPkg::Use-Pty=false \
        install -qq --no-install-recommends "$@" || status=$?
    if ((${#units[@]})); then
        [[ ! -d /run/systemd/system ]] || as_root systemctl --quiet --runtime unmask "${units[@]}"
        ((status)) || as_root systemctl --quiet disable "${units[@]}"
    fi
    return "$status"
}

# Installs what is missing from the named lists in scripts/packages.
need_packages() {
    local list package missing=()
    for list; do
        [[ -f $root/scripts/packages/$list.txt ]] || die "there is no package list '$list'"
    done
    if ! command -v apt-get >/dev/null; then
        say "this is not Debian: going on without installing scripts/packages/ ($*)"
        return
    fi
    while read -r package; do
        # NodeSource's nodejs includes npm, and conflicts with Debian's.
        [[ $package == npm ]] && command -v npm >/dev/null && continue
        is_installed "$package" || missing+=("$package")
    done < <(for list; do grep '^[^#]' "$root/scripts/packages/$list.txt"; done | sort -u)
    ((${#missing[@]})) || return 0

    say "installing ${missing[*]}"
    as_root apt-get update -qq >&2 || say "apt-get update failed; trying the lists at hand"
    install_without_services "${missing[@]}" </dev/null >&2 || die "cannot install the packages"
}

# Whether this release has all packages of a list. Before it says no, it brings apt up to date.
offers_packages() {
    local package
    command -v apt-get >/dev/null || return 1
    while read -r package; do
        apt-cache show "$package" &>/dev/null && continue
        as_root apt-get update -qq >&2 || say "apt-get update failed; trying the lists at hand"
        apt-cache show "$package" &>/dev/null || return 1
    done < <(grep '^[^#]' "$root/scripts/packages/$1.txt")
}

# Reads a Debian suite's list of packages into the current folder, and sets `apt` to the options with
# which apt-get and apt-cache use it. This host's apt set-up is left as it is. Returns 1 if the mirror
# answers, but lacks the suite. usage: use_debian_suite SUITE ARCHITECTURE
use_debian_suite() {
    local mirror
    mkdir -p lists/partial archives/partial none
    : >status
    # shellcheck disable=SC2016 # apt's own placeholder.
    mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
    [[ $mirror ]] || die "apt knows no mirror of Debian; run apt-get update, or set DEBIAN_MIRROR"
    echo "deb [arch=$2 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" >sources.list
    apt=(-q -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/none"
        -o "Dir::Cache=$PWD" -o "Dir::State::Lists=$PWD/lists" -o "Dir::State::status=$PWD/status"
        -o "APT::Architecture=$2" -o APT::Sandbox::User=root -o Acquire::Languages=none)

    if ! LC_ALL=C apt-get "${apt[@]}" update --error-on=any >log 2>&1; then
        ! grep -A1 '^Err:.* Release$' log | grep -q '^ *404 ' || return 1
        die "cannot read the list of $1:"$'\n'"$(<log)"
    fi
}

# Sets up a build folder of the checkout, unless it is ready. usage: configure FOLDER [OPTION...]
configure() {
    local output
    [[ ! -f $root/$1/build.ninja ]] || return 0
    output=$(cd "$root" && meson setup "$@" 2>&1) || die "meson setup $* failed:"$'\n'"$output"
}

# Builds the program as it ships, into build/.
build_plain() {
    configure build
    ninja --quiet -C "$root/build" >&2
}

project_version() {
    sed -n "s/^  version: '\(.*\)',$/\1/p" "$root/meson.build"
}

# Packs a folder as an OCI archive that containerd imports as NAME:TAG. The same files give the same
# bytes. `file_capabilities` may hold arguments for setcap, which then takes no root.
# usage: pack_image FOLDER NAME:TAG ARCHIVE [OPTION OF umoci config...]
pack_image() (
    local work image time=${SOURCE_DATE_EPOCH:-0} created
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    image=$work/layout:${2##*:} created=$(date -ud "@$time" +%FT%TZ)
    local tar=(tar --create --sort=name "--mtime=@$time" --owner=0 --group=0 --numeric-owner
        --format=posix '--pax-option=delete=atime,delete=ctime' '--mode=u+w,go=u-w')

    # shellcheck disable=SC2016 # The inner shell expands them.
    (cd "$1" && PATH=$PATH:/usr/sbin fakeroot sh -ec '[ -z "$0" ] || setcap $0; exec "$@"' \
        "${file_capabilities:-}" "${tar[@]}" --xattrs --xattrs-include=security.capability .) >"$work/layer"
    umoci init --layout "$work/layout"
    umoci new --image "$image"
    umoci raw add-layer --image "$image" --history.created "$created" "$work/layer"
    umoci config --image "$image" --no-history --created "$created" "${@:4}"
    umoci gc --layout "$work/layout"
    jq --arg name "$2" '.manifests[0].annotations["io.containerd.image.name"] = $name' \
        "$work/layout/index.json" >"$work/index.json"
    mv "$work/index.json" "$work/layout"
    "${tar[@]}" --directory "$work/layout" --file "$3" oci-layout index.json blobs
)
