# Sourced by the programs in ../stage, which wf runs.
#
# The test process acts for the person and the careless agent while the program that gave the cue waits. So they
# inherit nothing from git or wf, and a kill of wf cannot cut one of their actions in half.

# Holds until the program ends. With lanes, this keeps an action from racing with another lane's git command.
take_turn() {
  [ -z "${HAS_TURN:-}" ] || return 0
  exec 9> "$SESSION/turn"
  flock 9
  export HAS_TURN=1
}

cue() { # PROGRAM [WORD...]
  local program=$1 words=${*:2}
  take_turn
  printf '%s\t%s\t%s\t%s\n' "$program" "${WF_ROLE:-}" "$PWD" "${words//[$'\t\n']/ }" > "$SESSION/cues"
  read -r < "$SESSION/replies"
}
