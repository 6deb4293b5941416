# Usage: person.sh FUNCTION [ARGUMENT...], in the checkout.
# A function that fails was refused by git, and has left nothing behind.
export GIT_COMMITTER_NAME=Person GIT_AUTHOR_NAME=Person

edit() { # PATH TOKEN
  echo "$2" >> "$1"
}

take_back() { # PATH TOKEN
  sed -i "/$2/d" "$1"
  return 1
}

stage() { # PATH TOKEN
  edit "$@"
  git add "$1" || take_back "$@"
}

stage_then_edit() { # PATH STAGED_TOKEN FILE_TOKEN
  stage "$1" "$2" && sed -i "s/$2/$3/" "$1"
}

commit() { # PATH TOKEN
  edit "$@"
  git commit -qm "Change $1" -- "$1" || take_back "$@"
}

switch() {
  git switch -q "$@"
}

is_merging() {
  [ "$(git rev-parse -q --verify MERGE_HEAD)" = "$(git rev-parse rival)" ]
}

half_merge() { # RESOLVED_TOKEN UNRESOLVED_TOKEN
  git merge -q rival
  is_merging || return
  echo "$1" > clash-1.txt
  git add clash-1.txt
  echo "$2" >> clash-2.txt
}

publish() { # BASE PATH TOKEN: a colleague's commit, in a new repository
  rm -rf ../upstream
  git init -q ../upstream
  git -C ../upstream pull -q "$PWD" "$1"
  echo "$3" > "../upstream/$2"
  git -C ../upstream add -A
  git -C ../upstream commit -qm "Add $2"
}

pull_forward() { # PATH TOKEN
  publish HEAD "$@"
  git pull -q --ff-only ../upstream
}

pull_rebase() { # PATH TOKEN
  # The automatic stash would unstage what is staged.
  git diff --cached --quiet || return
  publish start "$@"
  git pull -q --rebase --autostash ../upstream && return
  git rebase --abort
  return 1
}

commit_path() {
  git add "$1" || return
  git diff --cached --quiet -- "$1" || git commit -qm "Keep $1" -- "$1"
}

# Finishes their merge and commits their files: what is staged first, so that both versions survive.
commit_all() { # PATH...
  if is_merging; then
    sed -i '/^\(<<<<<<<\|=======\|>>>>>>>\)/d' clash-2.txt
    git add clash-1.txt clash-2.txt && git commit -qm "Merge rival" || return
  fi
  for path; do
    grep -qs TOKEN "$path" || continue
    if git show ":$path" > ../staged 2> /dev/null && grep -q TOKEN ../staged; then
      cp "$path" ../edited
      cp ../staged "$path"
      commit_path "$path"
      cp ../edited "$path"
    fi
    commit_path "$path" || return
  done
}

switch_back() {
  git switch -q main || { git stash -qu && git switch -q main; }
}

"$@"
