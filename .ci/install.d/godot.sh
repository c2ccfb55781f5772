#!/bin/bash
# Godot 4, and a display for screenshots. Stable Debian has only Godot 3, and
# sid's build needs sid's C library, so it is unpacked with all that it needs
# into a folder of its own and started through that folder's loader.
set -euo pipefail

if ! dpkg -s xvfb xauth gcc-mingw-w64-x86-64-win32 >/dev/null 2>&1; then
  apt-get install -y -qq --no-install-recommends xvfb xauth gcc-mingw-w64-x86-64-win32
fi
if command -v "${GODOT:-godot}" >/dev/null; then
  exit 0
fi

root=/usr/local/lib/godot
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
mkdir -p "$work/lists/partial" "$work/cache/archives/partial" "$root"
touch "$work/status"

# shellcheck disable=SC2016 # apt expands these itself
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p)
if [ -z "$mirror" ]; then
  echo "apt knows no Debian mirror: run apt-get update, or install Godot 4 and set GODOT" >&2
  exit 1
fi
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$work/sid.list"

sid() {
  apt-get -qq -o "Dir::Etc::SourceList=$work/sid.list" -o Dir::Etc::SourceParts=/dev/null \
    -o "Dir::State::lists=$work/lists" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work/cache" \
    -o APT::Update::Post-Invoke::= -o Acquire::Languages=none "$@"
}
sid update
sid install -y --download-only --no-install-recommends godot
for package in "$work"/cache/archives/*.deb; do
  dpkg-deb -x "$package" "$root"
done

libraries=$root/usr/lib/$(gcc -dumpmachine)
loader=$(echo "$libraries"/ld-linux-*.so.*)
cat >/usr/local/bin/godot <<LAUNCHER
#!/bin/sh
exec $loader --library-path $libraries:$libraries/pulseaudio $root/usr/bin/godot "\$@"
LAUNCHER
chmod +x /usr/local/bin/godot
godot --headless --version
