# A client whose commands talk to a daemon, which is the reference client. Usage: daemon.sh start RUNNER AGENT | VERB ...
cd "$HOME" || exit
send() { echo "$1" > commands; }
case $1 in
  start)
    mkfifo commands events
    # The second process keeps `commands` open between the writers.
    ("$2" reference "$3" < commands 1<> events 2> /dev/null &)
    exec 3> commands
    (sleep 600 > /dev/null 2>&1 & echo $! > holder)
    ;;
  prompt)
    send "{\"do\":\"prompt\",\"session\":$2,\"text\":\"$3\"}"
    while IFS= read -r event; do
      case $event in *'"turn_end"'*) break ;; *) echo "$event" ;; esac
    done < events
    ;;
  new_session | load)
    send "{\"do\":\"$1\"}"
    while read -r event; do case $event in *'"done"'*) break ;; esac; done < events
    ;;
  stop) kill "$(cat holder)" ;;
  *) send "{\"do\":\"$1\",\"session\":${2:-1}}" ;;
esac
