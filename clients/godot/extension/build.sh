#!/usr/bin/env bash
# Builds the WebRTC extension into a Godot project's addons/muster_webrtc.
set -euo pipefail

if [ $# -lt 2 ] || [ ! -d "$1" ]; then
  echo "usage: $0 PROJECT_FOLDER linux|windows|macos..." >&2
  exit 2
fi
out=$(cd "$1" && pwd)/addons/muster_webrtc
shift
mkdir -p "$out"
cd "$(dirname "$0")"

build() {
  CGO_ENABLED=1 go build -buildmode=c-shared -buildvcs=false -ldflags='-s -w' -o "$out/$1" .
  rm -f "$out/${1%.*}.h"
}

for system in "$@"; do
  case $system in
    linux) GOOS=linux build "libmuster_webrtc.linux.$(go env GOARCH).so" ;;
    windows) GOOS=windows GOARCH=amd64 CC=${WINDOWS_CC:-x86_64-w64-mingw32-gcc} build muster_webrtc.windows.amd64.dll ;;
    macos)
      GOOS=darwin GOARCH=amd64 build amd64.dylib
      GOOS=darwin GOARCH=arm64 build arm64.dylib
      lipo -create -output "$out/libmuster_webrtc.macos.dylib" "$out/amd64.dylib" "$out/arm64.dylib"
      rm "$out/amd64.dylib" "$out/arm64.dylib"
      codesign --force --sign - "$out/libmuster_webrtc.macos.dylib"
      ;;
    *)
      echo "there is no recipe for \"$system\"; name linux, windows or macos" >&2
      exit 2
      ;;
  esac
done
cp muster_webrtc.gdextension "$out/"
