# shellcheck shell=bash
# Completion of xpview for bash.

_xpview_words() {
    case $1 in
    # @WORDS@
    esac
}

_xpview() {
    local current=$2 option='' table='' offer='' word with_values operands=()

    with_values=" -o $(_xpview_words options-with-values) "
    # Bash splits --option=value into three words.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == = ]]; then
            continue
        elif [[ $option ]]; then
            [[ $option != --pane ]] || table=$word
            option=
        elif [[ $with_values == *" $word "* ]]; then
            option=$word
        elif [[ $word != -?* ]]; then
            operands+=("$word")
        fi
    done
    [[ ${operands[0]-} != report ]] || table=${operands[1]-}
    [[ ${operands[0]-} != diff ]] || table=${table:-diff}

    case $option in
    -o | --output) ;;
    --sort) offer=columns-of-$table ;;
    --*) offer=$option ;;
    *)
        if [[ $current == -* ]]; then
            offer=options
        elif [[ ${#operands[@]} == 0 ]]; then
            offer=verbs
        elif [[ ${operands[*]} == report || ${operands[*]} == export ]]; then
            offer=${operands[0]}
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$(_xpview_words "$offer")" -- "$current")
    if [[ $offer == verbs && ${#COMPREPLY[@]} != 0 ]]; then
        compopt -o filenames
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$current")
    elif [[ $offer == verbs || -z $offer ]]; then
        compopt -o default
    fi
}

complete -F _xpview xpview
