// Package version is `muster version`, which names the build and its protocol. It
// imports only the packages that know those.
package version

import (
	"fmt"
	"runtime"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/version"
)

// Command has no flags.
type Command struct{}

// Run prints one line.
func (*Command) Run() error {
	_, err := fmt.Printf("muster %s (protocol %d, %s, %s/%s)\n", version.String(), protocol.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
