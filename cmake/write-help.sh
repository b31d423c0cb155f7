#!/bin/sh
# write-help.sh COMMAND DIRECTORY writes the man pages and the completion, laid out like share/.
set -eu
mkdir -p "$2/man/man1" "$2/bash-completion/completions"
"$1" help --format bash > "$2/bash-completion/completions/unitrace"
"$1" help --format man > "$2/man/man1/unitrace.1"
for name in $("$1" help | awk '/^  /{ print $1 }'); do
    "$1" help --format man "$name" > "$2/man/man1/unitrace-$name.1"
done
