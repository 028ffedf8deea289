#!/bin/bash
# complete.bash SHARE_FOLDER LINE: what bash offers at the end of the line.
# shellcheck source=/dev/null
source "$1/bash-completion/completions/cudasmoke"
read -ra COMP_WORDS <<<"$2"
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_cudasmoke cudasmoke "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\n' "${COMPREPLY[@]}"
