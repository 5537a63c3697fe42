# shellcheck shell=bash
# Sourced by the packaging scripts: Debian 13's sources, for the libraries that conda-forge lacks or builds too large.

debian_sources=${XDG_CACHE_HOME:-$HOME/.cache}/xinspect-tools/sources

# apt gets lists and a state of its own, so the system's do not change.
apt_for_sources() {
    local state=$debian_sources/apt
    apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state" "$@"
}

# Prints the system's mirror of the Debian archive that has the label $1.
debian_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" | sed -n 1p | grep . ||
        { echo "apt knows no mirror of $1; add one, and run apt-get update" >&2 && return 1; }
}

update_source_lists() {
    local state=$debian_sources/apt options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]' main security
    main=$(debian_mirror Debian) && security=$(debian_mirror Debian-Security) || return
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    printf 'deb-src %s %s %s main\n' "$options" "$main" trixie "$options" "$security" trixie-security >"$state/sources.list"
    apt_for_sources update
}

# debian_source NAME: prints the folder that holds that source package, unpacked and with Debian's patches applied. The
# files that it was unpacked from lie in the folder above. It needs dpkg-dev and debian-archive-keyring.
debian_source() {
    local folder=$debian_sources/$1
    if [[ ! -d $folder/source ]]; then
        [[ -d $debian_sources/apt/lists ]] && apt_for_sources source --print-uris "$1" &>/dev/null || update_source_lists >&2 || return
        rm -rf "$folder"
        mkdir -p "$folder"
        (cd "$folder" && apt_for_sources source --only-source --download-only "$1" &&
            dpkg-source -q --no-check --no-copy --extract ./*.dsc unpacking && mv unpacking source) >&2 || return
    fi
    echo "$folder/source"
}
