# Bash completion for braggtrace.

_braggtrace() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]}
    local options='' words='' files=yes
    [[ $command == -* ]] && command=dose
    case $command in
        # OPTION_CASES
    esac
    case "$command ${previous//_/-}" in
        # VALUE_CASES
        'inspect inspect') words=gpu ;;
    esac
    if [[ $word == -* ]]; then
        words=$options files=no
        ((COMP_CWORD == 1)) && words+=' --version'
    elif ((COMP_CWORD == 1)); then
        words='COMMAND_NAMES' files=no
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word"; [[ $files == no ]] || compgen -f -- "$word")
}

complete -o filenames -F _braggtrace braggtrace
