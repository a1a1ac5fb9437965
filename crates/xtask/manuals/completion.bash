# Completes mpiexec, mpirun and tutti. Where it offers nothing, bash completes file names.
_tutti() {
    local word=${COMP_WORDS[COMP_CWORD]}
    COMPREPLY=()
    if [[ ${1##*/} == tutti && $COMP_CWORD == 1 ]]; then
        mapfile -t COMPREPLY < <(compgen -W '@COMMANDS@' -- "$word")
    elif [[ $word == -* && (${1##*/} != tutti || ${COMP_WORDS[1]} == run) ]]; then
        mapfile -t COMPREPLY < <(compgen -W '@OPTIONS@' -- "$word")
    fi
}
complete -o default -F _tutti mpiexec mpirun tutti
