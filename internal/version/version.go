// Package version names this build of Muster. It imports nothing of Muster.
package version

import "runtime/debug"

// release is set by the linker, where the go command has no checkout to ask.
var release string

// String is the release, or else what the go command made of the checkout.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
