# The first input of each agent's shell. The argument is the path of agentroom.
set -e
program=$1
agentroom() { "$program" "$@"; }
deliver() { agentroom task update "$1" in_progress && agentroom task update "$1" review; }
review() {
  revision=$(agentroom task show "$1" --json | sed 's/.*"revision":"\([^"]*\)".*/\1/')
  agentroom review "$@" --revision "$revision"
}
