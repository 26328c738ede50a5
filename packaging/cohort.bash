# Completion for bash. cohort itself knows the words; where it has none, bash offers files.

_cohort() {
    local line=${COMP_LINE:0:COMP_POINT} words
    # Not COMP_WORDS, which bash also splits at the : and = of event names and options.
    read -ra words <<<"$line"
    [[ $line != *[[:space:]] ]] || words+=("")
    mapfile -t COMPREPLY < <(cohort complete -- "${words[@]:1}" 2>/dev/null)
    # bash replaces only $2, its own idea of the word.
    COMPREPLY=("${COMPREPLY[@]#"${words[-1]%"$2"}"}")
}

complete -o bashdefault -o default -F _cohort cohort
