# A console client made of the reference client. Usage: console.sh RUNNER AGENT line|keys
#
# It takes a prompt, /new, /load, /stop, /quit, y or n. With `keys` it acts as a TUI does: it asks the terminal where the
# cursor is, discards what was typed too early, and takes an Enter that shares a read with text for a paste.
key() { dd bs=4096 count=1 2>/dev/null; }
enter=$(printf '\r')
read_keys() {
  line=
  while keys=$(key) && [ -n "$keys" ]; do
    case $keys in
      "$enter") printf '\r\n' >&2; return ;;
      "$(printf '\033')") line=/stop; return ;;
      "$(printf '\016')") line=/new; return ;;
      "$(printf '\014')") line=/load; return ;;
      "$(printf '\004')") line=/quit; return ;;
      [yn]) line=$keys; return ;;
      *) line=$line$keys; printf %s "$keys" >&2 ;;
    esac
  done
  return 1
}
read_line() { IFS= read -r line; }

if [ "$3" = keys ]; then
  stty raw -echo
  printf '\033[6n'
  case $(key) in *"[1;1R") ;; *) exit 9 ;; esac
fi
printf 'ready> '
session=1
while "read_$3"; do
  case $line in
    /quit) break ;;
    /new) session=$((session + 1)); echo '{"do":"new_session"}' ;;
    /load) echo '{"do":"load"}' ;;
    /stop) echo "{\"do\":\"cancel\",\"session\":$session}" ;;
    y) echo '{"do":"allow"}' ;;
    n) echo '{"do":"deny"}' ;;
    *) echo "{\"do\":\"prompt\",\"session\":$session,\"text\":\"$line\"}" ;;
  esac
done | "$1" reference "$2" | while IFS= read -r event; do
  case $event in
    *'"turn_end"'* | *'"done"'*) printf '\r\nready> ' ;;
    *'"permission"'*) printf '\r\nAllow? ' ;;
    *) text=${event#*\"text\":\"}; printf %s "${text%\"\}}" ;;
  esac
done
