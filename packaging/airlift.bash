# Bash completion for airlift. Commands, options and chips come from the program itself.

_airlift() {
   local program=$1 word=$2 previous=$3 commands command=compile words=
   commands=$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
   ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands" && command=${COMP_WORDS[1]}

   case $previous:$word in
   --chip:*) words=$("$program" chips | cut -d ' ' -f 1 | sort -u) ;;
   --stage:*) words="vertex fragment kernel" ;;
   --emit:*) words="bin asm nir json" ;;
   *:-*) words=$("$program" "$command" --help | grep -oE -- '--[a-z][a-z-]*' | sort -u) ;;
   *) ((COMP_CWORD == 1)) && words=$commands ;;
   esac
   mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# Where nothing is offered, Bash completes file names.
complete -o default -F _airlift airlift
