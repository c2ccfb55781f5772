package browser

import (
	"fmt"
	"os"
	"testing"

	"github.com/muster-net/muster/internal/rig"
)

// LANAddress is the address that the machine has, beside loopback, under [OnLAN].
const LANAddress = "192.168.77.2"

const isolatedVariable = "MUSTERTEST_ON_LAN"

// noLAN is why OnLAN could not do its job. It is set before any test starts.
var noLAN error

func isolated() bool { return os.Getenv(isolatedVariable) != "" }

// NeedLAN is for tests of WebRTC, which run only under [OnLAN].
func NeedLAN(t testing.TB) {
	t.Helper()
	if noLAN != nil {
		rig.Missing(t, fmt.Sprintf("no network namespace could be made (%v)", noLAN))
	}
	if !isolated() {
		t.Fatal("this package's TestMain must call browser.OnLAN")
	}
}
