#!/usr/bin/env bash
# Tries a packaged program in a real window: marks, bounds, folds and saves a model, and judges the file.
# The program gets an empty environment, and can reach neither the checkout nor the build environment.
# Usage: drive.sh PROGRAM, with the program outside the checkout. Needs xvfb-run, openbox, xdotool and unshare.
set -euo pipefail
source "$(dirname "$(readlink -f "$0")")/../../packaging/environment.sh"

ensure_environment
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$root/tests/packages/model.onnxtxt" "$work"

session() {
    set -eu
    local program=$1 hidden
    for hidden in "${@:2}"; do mount -t tmpfs none "$hidden"; done
    openbox &
    trap "kill $!" EXIT
    env -i "$program" edit model.onnxtxt -o model.onnx
    env -i DISPLAY="$DISPLAY" XAUTHORITY="$XAUTHORITY" HOME="$PWD" "$program" model.onnx 2>messages &
    timeout 60 xdotool search --sync --onlyvisible --name 'model.onnx' >/dev/null
    press() { xdotool key "$@" sleep 2; }
    enter() { xdotool type --delay 30 "$1" && sleep 1 && press Return; }
    sleep 3
    press ctrl+f && enter positions
    press o
    press ctrl+b && enter 40
    press ctrl+shift+p && enter 'Fold constants'
    press ctrl+Return
    press ctrl+s
    [ -z "${SCREENSHOT:-}" ] || import -window root "$SCREENSHOT"
    press ctrl+q
    timeout 20 tail --pid=$! -f /dev/null
    wait $!
}
(cd "$work" && xvfb-run --auto-servernum --server-args="-screen 0 1280x720x24" \
    unshare --mount --map-root-user bash -c "$(declare -f session)"'; session "$@"' - "$(readlink -f "$1")" "$root" "$cache")
cat "$work/messages"
in_environment python -B tests/packages/judge.py "$work/model.onnx"
