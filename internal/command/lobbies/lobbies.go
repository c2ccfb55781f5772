// Package lobbies is `muster lobbies`, which lists a running server's open
// lobbies through its admin port. It imports admin only for the reply's types.
package lobbies

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"github.com/muster-net/muster/internal/adminapi"
	"github.com/muster-net/muster/internal/adminclient"
)

// Command holds the flags.
type Command struct {
	Find  string `arg:"" optional:"" help:"A lobby's id or code, or a member's id or part of their name."`
	Game  string `placeholder:"ID" help:"Only this game's lobbies."`
	Limit int    `default:"100" help:"How many to list, newest first, up to 1000."`
	JSON  bool   `help:"Print the admin API's reply."`
	adminclient.Flags
}

// Run prints the list.
func (c *Command) Run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	body, err := c.Get(ctx, "lobbies?"+url.Values{"q": {c.Find}, "game": {c.Game}, "limit": {strconv.Itoa(c.Limit)}}.Encode())
	if err != nil {
		return err
	}
	defer body.Close()
	if c.JSON {
		_, err = io.Copy(os.Stdout, body)
		return err
	}
	var open adminapi.Lobbies
	if err := json.NewDecoder(body).Decode(&open); err != nil {
		return fmt.Errorf("the reply is not a list of lobbies (%w); check that --admin names Muster's admin port", err)
	}
	return c.print(os.Stdout, open)
}

func (c *Command) print(out io.Writer, open adminapi.Lobbies) error {
	switch {
	case open.Total == 0 && c.Find != "":
		_, err := fmt.Fprintf(out, "No open lobby fits %q.\n", c.Find)
		return err
	case open.Total == 0:
		_, err := fmt.Fprintln(out, "No lobbies are open.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tGAME\tBUILD\tCODE\tKIND\tVISIBILITY\tMEMBERS\tAGE\tOWNER")
	for _, l := range open.Lobbies {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%d/%d\t%s\t%s\n", l.ID, l.Game, harmless(l.Build), l.Code, l.Kind, l.Visibility,
			l.MemberCount, l.Capacity, max(time.Since(l.CreatedAt), 0).Round(time.Second), harmless(l.OwnerName))
	}
	if open.Total > len(open.Lobbies) {
		fmt.Fprintf(table, "These are the newest %d of %d; raise --limit or narrow the search.\n", len(open.Lobbies), open.Total)
	}
	return table.Flush()
}

// harmless escapes what a terminal would obey in a player's text.
func harmless(text string) string {
	quoted := strconv.QuoteToGraphic(cmp.Or(text, "-"))
	return quoted[1 : len(quoted)-1]
}
