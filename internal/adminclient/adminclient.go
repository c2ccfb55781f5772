// Package adminclient is how a command reaches a running server's admin port. It
// imports protocol and settings.
package adminclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/internal/settings"
)

// Port is the flag that says where the admin port is.
type Port struct {
	Admin string `help:"The server's admin address or URL." default:"127.0.0.1:7781" env:"MUSTER_ADMIN,MUSTER_ADMIN_LISTEN"`
}

// URL is that of a path on the port.
func (p Port) URL(path string) string {
	base := strings.TrimRight(strings.TrimSpace(p.Admin), "/")
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	return base + path
}

// Flags say where the server and its admin token are. A command embeds them.
type Flags struct {
	Port
	Data string `help:"The server's data folder, for its admin token when MUSTER_ADMIN_TOKEN is not set." default:"./muster-data" placeholder:"DIR" env:"MUSTER_DATA"`
}

// Get returns the body of a route under /admin/v1/.
func (f Flags) Get(ctx context.Context, route string) (io.ReadCloser, error) {
	token, err := settings.FindSecret(settings.AdminToken, f.Data)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL("/admin/v1/"+route), nil)
	if err != nil {
		return nil, fmt.Errorf("--admin should read like 127.0.0.1:7781: %w", err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w; check that the server is running and that --admin names its admin port", err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		return nil, errors.New("the server refused the admin token: set MUSTER_ADMIN_TOKEN, or --data, to the server's own")
	}
	var failure protocol.Failure
	if json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&failure) == nil && failure.Error != nil && response.StatusCode != http.StatusNotFound {
		return nil, fmt.Errorf("the server answered %q", failure.Error.Message)
	}
	return nil, fmt.Errorf("the server answered %d: check that --admin names a coordinator's admin port, not the players' one", response.StatusCode)
}
