# The client that these files are about. Its one fault is "jsonrpc":"1.0" in its prompt.
mkfifo "$HOME/to" "$HOME/from"
"$1" < "$HOME/to" > "$HOME/from" &
exec 3> "$HOME/to" 4< "$HOME/from"
rm "$HOME/to" "$HOME/from"
call() {
  printf '{"jsonrpc":"%s","id":%s,"method":"%s","params":{%s}}\n' "$@" >&3
  while read -r line <&4; do
    case $line in *'"result"'* | *'"error"'*) return ;; *) printf '%s\n' "$line" ;; esac
  done
}
call 2.0 1 initialize '"protocolVersion":1,"clientCapabilities":{},"clientInfo":{"name":"editor","version":"1"}'
call 2.0 2 session/new '"cwd":"/project","mcpServers":[]'
session=${line#*'"sessionId":"'}
call 1.0 3 session/prompt '"sessionId":"'"${session%%\"*}"'","prompt":[{"type":"text","text":"'"$2"'"}]'
exec 3>&-
wait
