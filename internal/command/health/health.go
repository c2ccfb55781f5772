// Package health is `muster health`, the health check of an image that has no curl.
package health

import (
	"fmt"
	"io"
	"net/http"
	"time"
)

// Command asks a server's admin port whether it is ready.
type Command struct {
	AdminListen string `env:"MUSTER_ADMIN_LISTEN" default:"127.0.0.1:7781" placeholder:"HOST:PORT" help:"The server's admin address (${default})."`
}

// Run fails unless /readyz says yes.
func (c *Command) Run() error {
	client := http.Client{Timeout: 4 * time.Second, Transport: &http.Transport{}}
	response, err := client.Get("http://" + c.AdminListen + "/readyz")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		why, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
		return fmt.Errorf("not ready: %q", why)
	}
	fmt.Println("ready")
	return nil
}
