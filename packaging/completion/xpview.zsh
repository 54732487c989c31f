#compdef xpview

_xpview_words() {
    case $1 in
    # @WORDS@
    esac
}

_xpview_offer() {
    local expl

    _wanted $1 expl $1 compadd -- $(_xpview_words $2)
}

_xpview() {
    local option table word with_values=(-o $(_xpview_words options-with-values)) operands=()
    local descriptions=(
        # @DESCRIPTIONS@
    )

    for word in ${words[2,CURRENT-1]}; do
        if [[ -n $option ]]; then
            [[ $option != --pane ]] || table=$word
            option=
        elif (( $with_values[(Ie)$word] )); then
            option=$word
        elif [[ $word == --pane=* ]]; then
            table=${word#*=}
        elif [[ $word != -?* ]]; then
            operands+=($word)
        fi
    done
    [[ -z $option ]] && compset -P 1 '--*=' && option=${IPREFIX%=}
    [[ $operands[1] != report ]] || table=$operands[2]
    [[ $operands[1] != diff ]] || table=${table:-diff}

    case $option in
    -o | --output) _files ;;
    --sort) _xpview_offer column columns-of-$table ;;
    --*) _xpview_offer value $option ;;
    *)
        if [[ $PREFIX == -* ]]; then
            _describe option descriptions
        elif (( ! $#operands )); then
            _alternative "commands:command:($(_xpview_words verbs))" 'files:profile:_files'
        elif [[ $operands == (report|export) ]]; then
            _xpview_offer $operands $operands
        else
            _files
        fi
        ;;
    esac
}

_xpview "$@"
