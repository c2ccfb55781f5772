#!/usr/bin/env bash
# Type-checks every GDScript file, with the warnings that project.godot makes errors.
set -euo pipefail
godot=${GODOT:-godot}
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
cp -r clients/godot/{project.godot,sample,examples} "$project"
mkdir "$project/addons"
cp -r clients/godot/addons/muster "$project/addons"

cat >"$project/check.gd" <<'SCRIPT'
extends SceneTree


func _initialize() -> void:
	var broken := false
	for path in OS.get_cmdline_user_args():
		var script: GDScript = load(path)
		broken = broken or script == null or not script.can_instantiate()
	quit(int(broken))
SCRIPT
cd "$project"
timeout 300 "$godot" --headless --import >/dev/null 2>&1
mapfile -t scripts < <(find . -name '*.gd' -printf 'res://%P\n')
timeout 120 "$godot" --headless --script check.gd -- "${scripts[@]}" 2>&1 | tee log
! grep -q ERROR log
