#!/bin/sh
# Usage: fill.sh PROGRAM TEMPLATE
# Prints the template with its markers replaced by what the program says of itself.
set -eu

program=$1
help=$("$program" --help)
reports=$("$program" report --list | cut -d ' ' -f 1)

from_help() {
    echo "$help" | sed -n -E "$1"
}

# One arm of a case statement, which prints the words of standard input.
arm() {
    printf "    %s) echo '%s' ;;\n" "$1" "$(paste -s -d ' ')"
}

words() {
    from_help 's/^ +xpview ([a-z]+) .*/\1/p' | arm verbs
    from_help 's/^  (--[a-z-]+).*/\1/p' | arm options
    from_help 's/^  (--[a-z-]+) [A-Z].*/\1/p' | arm options-with-values
    from_help 's/^ +xpview export ([^ ]+).*/\1/p' | tr '|' ' ' | arm export
    for option in --format --group-by; do
        from_help "s/^  $option [A-Z]+ +//p" | sed -E 's/ \([^)]*\)|,| or\b//g' | arm "$option"
    done
    echo "$reports" | arm report
    echo "timeline $reports" | arm --pane
    for report in $reports; do
        "$program" report "$report" --list | cut -d ' ' -f 1 | arm "columns-of-$report"
    done
}

# Each option as zsh's _describe takes it.
descriptions() {
    from_help "s/'/'\\\\''/g; s/^  (--[a-z-]+)( [A-Z][^ ]*)? +(.*)/        '\\1:\\3'/p"
}

while IFS= read -r line; do
    case $line in
    *'# @WORDS@') words ;;
    *'# @DESCRIPTIONS@') descriptions ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$2"
