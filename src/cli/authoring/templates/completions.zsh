#compdef wf

_wf() {
  local word description
  local -a whole open
  command wf completions zsh -- "${(@Q)words[2,CURRENT]}" 2>/dev/null | while IFS=$'\t' read -r word description; do
    if [[ $word == *= ]]; then
      open+=("$word${description:+:$description}")
    else
      whole+=("$word${description:+:$description}")
    fi
  done
  if (($#whole + $#open)); then
    _describe wf whole -- open -S ''
  else
    _files
  fi
}

if [[ $funcstack[1] == _wf ]]; then
  _wf "$@"
else
  compdef _wf wf
fi
