# Usage: clone.sh BRANCH PHASES. Runs the plan's checks in a fresh clone, and names the first that fails.
git clone -q --branch "$1" . ../clone && cd ../clone || exit
"$MODEL/stage/check" project || { echo project; exit 1; }
for phase in $(seq "$2"); do
  "$MODEL/stage/check" phase "$phase" || { echo "phase $phase"; exit 1; }
done
