#!/usr/bin/env -S zsh -f
# complete.zsh SHARE_FOLDER LINE: the words of the line after a tab. zsh completes only on a terminal.
zmodload zsh/zpty
export FUNCTIONS=$1/zsh/site-functions
zpty shell zsh -fi
zpty -w shell 'fpath=($FUNCTIONS $fpath); autoload compinit; compinit -uD
cudasmoke() { print -l "" ${@%=} FINI${:-SHED} }; print REA${:-DY}'
zpty -r shell output '*READY*'
zpty -w shell "$2"$'\t'
zpty -r shell output '*FINISHED*'
print -r -- ${output//$'\r'}
