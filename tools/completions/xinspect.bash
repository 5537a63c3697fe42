# shellcheck shell=bash
# Completions are read from the program's own help, so they cannot fall behind it.

_xinspect() {
    local program=$1 word=$2 choices
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$program" --help | sed -n 's/^  \([a-z][a-z0-9-]*\) .*/\1/p')"
    elif [[ $word == -* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null </dev/null | grep -E '^ +-' | grep -oE -- '--[a-zA-Z][a-zA-Z0-9-]*')
    elif [[ $3 == --* ]]; then
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null </dev/null |
            grep -F -- " $3 " | grep -oE '[a-z0-9.]+(\|[a-z0-9.]+)+' | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _xinspect xinspect
