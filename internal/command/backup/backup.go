// Package backup is `muster backup`, which saves a running server's records to
// a file through the admin port. It opens no store itself.
package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store/backup"
	"github.com/muster-net/muster/internal/settings"
)

// Command holds the flags.
type Command struct {
	File  string `arg:"" help:"The file to write, or - for standard output."`
	Admin string `help:"The server's admin address or URL." default:"127.0.0.1:7781" env:"MUSTER_ADMIN,MUSTER_ADMIN_LISTEN"`
	Data  string `help:"The server's data folder, for its admin token when MUSTER_ADMIN_TOKEN is not set." default:"./muster-data" placeholder:"DIR" env:"MUSTER_DATA"`
}

// Run saves the backup, checking it as it arrives.
func (c *Command) Run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	body, err := c.request(ctx)
	if err != nil {
		return err
	}
	defer body.Close()
	var summary backup.Summary
	if c.File == "-" {
		summary, err = copyChecked(os.Stdout, body)
	} else {
		summary, err = save(c.File, body)
	}
	if err != nil {
		return fmt.Errorf("no backup was saved: %w", err)
	}
	fmt.Fprintf(os.Stderr, "Saved %d records. The server's secret (fingerprint %s) is not in the backup: keep a copy, because a restore needs it.\n",
		summary.Records, summary.Fingerprint)
	return nil
}

func (c *Command) request(ctx context.Context) (io.ReadCloser, error) {
	token, err := settings.FindSecret(settings.AdminToken, c.Data)
	if err != nil {
		return nil, err
	}
	base := strings.TrimRight(strings.TrimSpace(c.Admin), "/")
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/admin/v1/backup", nil)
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
	return nil, fmt.Errorf("the server answered %d: check that --admin names its admin port, not the players' one", response.StatusCode)
}

// save replaces path only with a backup that is whole and on disk.
func save(path string, body io.Reader) (backup.Summary, error) {
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".part")
	if err != nil {
		return backup.Summary{}, err
	}
	defer os.Remove(draft.Name())
	summary, err := copyChecked(draft, body)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return summary, err
	}
	return summary, os.Rename(draft.Name(), path)
}

// copyChecked keeps a failure to write apart from a fault in the backup.
func copyChecked(to io.Writer, body io.Reader) (backup.Summary, error) {
	out := &firstError{to: to}
	summary, err := backup.Check(io.TeeReader(body, out))
	if out.err != nil {
		return summary, out.err
	}
	return summary, err
}

type firstError struct {
	to  io.Writer
	err error
}

func (f *firstError) Write(p []byte) (n int, _ error) {
	if f.err == nil {
		n, f.err = f.to.Write(p)
	}
	return n, f.err
}
