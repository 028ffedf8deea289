#!/usr/bin/env -S fish --no-config
# complete.fish SHARE_FOLDER LINE: what fish offers at the end of the line.
source $argv[1]/fish/vendor_completions.d/cudasmoke.fish
complete --do-complete $argv[2]
