// Package health is `muster health`, the health check of an image that has no curl.
// It imports only adminclient.
package health

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/muster-net/muster/internal/adminclient"
)

// Command asks a server's admin port whether it is ready.
type Command struct{ adminclient.Port }

// Run fails unless /readyz says yes.
func (c *Command) Run() error {
	client := http.Client{Timeout: 4 * time.Second, Transport: &http.Transport{}}
	response, err := client.Get(c.URL("/readyz"))
	if err != nil {
		return fmt.Errorf("%w; check that the server is running and that --admin names its admin port", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		why, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
		return fmt.Errorf("not ready: %q", why)
	}
	fmt.Println("ready")
	return nil
}
