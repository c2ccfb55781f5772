package muster

import (
	"context"

	"github.com/muster-net/muster/coordinator/protocol"
)

type (
	// ListedServer is an entry of the server list.
	ListedServer = protocol.ListedServer
	// FoundServers is one page of a search. Its Cursor is empty on the last.
	FoundServers = protocol.FoundServers
)

// ServerSearch asks for servers as Search does for lobbies.
type ServerSearch struct {
	Search
	// Official leaves out the servers that lack the studio's key.
	Official bool
}

// SearchServers gives a page of the servers that play this build.
func (c *Client) SearchServers(ctx context.Context, search ServerSearch) (found FoundServers, err error) {
	err = c.ask(ctx, "server.search", protocol.SearchServers{Search: search.request(), Official: search.Official}, &found)
	return found, err
}

// LookServer reads one server, such as a favourite.
func (c *Client) LookServer(ctx context.Context, serverID string) (ListedServer, error) {
	var reply protocol.OneServer
	err := c.ask(ctx, "server.get", protocol.AboutServer{ServerID: serverID}, &reply)
	return reply.Server, err
}

// FindServer reserves every member a seat on the least-loaded server that passes
// the filters. Each gets a LobbyUpdated whose State has the Server. Only the owner
// can; finding none is protocol.NotFound.
func (l *Lobby) FindServer(ctx context.Context, official bool, filters ...Filter) (ListedServer, error) {
	var reply protocol.OneServer
	err := l.client.change(ctx, "lobby.find_server", protocol.FindServer{LobbyID: l.id, Filters: filters, Official: official}, &reply)
	return reply.Server, err
}
