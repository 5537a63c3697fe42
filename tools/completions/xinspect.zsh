#compdef xinspect
# Completions are read from the program's own help, so they cannot fall behind it.

local -a choices
if (( CURRENT == 2 )); then
    choices=(${(f)"$($words[1] --help | sed -n 's/^  \([a-z][a-z0-9-]*\)  *\(.*\)/\1:\2/p')"})
    _describe subcommand choices
elif [[ $PREFIX == -* ]]; then
    choices=($($words[1] $words[2] --help 2>/dev/null </dev/null | grep -E '^ +-' | grep -oE -- '--[a-zA-Z][a-zA-Z0-9-]*'))
    compadd -a choices
else
    _files
fi
