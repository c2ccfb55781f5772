package coordinator

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/internal/api"
	"github.com/muster-net/muster/coordinator/internal/hub"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/lobby/search"
)

func (s *Server) serveSearch() {
	handle(s, "lobby.search", func(c *call, req protocol.Search) (any, error) {
		return s.search(c.Game, c.Player.Build, c.Known().Pings, req)
	})
	s.route("GET /v1/lobbies", "http.lobbies", s.listLobbies)
}

func searchFilters(filters []protocol.Filter) []search.Filter {
	converted := make([]search.Filter, len(filters))
	for i, filter := range filters {
		converted[i] = search.Filter(filter)
	}
	return converted
}

// searchQuery turns a request into the index's query. pings are the searcher's.
func searchQuery(req protocol.Search, pings map[string]int) (search.Query, error) {
	query := search.Query{
		Filters: searchFilters(req.Filters), OpenSeats: 1, Limit: int(req.Limit), Cursor: req.Cursor,
		Pings: pings, MaxPing: int(req.MaxPingMS),
	}
	if req.OpenSeats != nil {
		query.OpenSeats = int(*req.OpenSeats)
	}
	for _, near := range req.Near {
		query.Near = append(query.Near, search.Near(near))
	}
	for i, sort := range req.Sort {
		if sort.Order != "" && sort.Order != "asc" && sort.Order != "desc" {
			return query, protocol.Errorf(protocol.BadRequest, "sort[%d].order is %.20q; use asc or desc", i, sort.Order)
		}
		query.Sort = append(query.Sort, search.Sort{Key: sort.Key, Descending: sort.Order == "desc"})
	}
	return query, nil
}

// pageRoom leaves space in a frame for the reply's id and cursor.
const pageRoom = protocol.MaxServerFrame - 256<<10

// search gives a protocol.Found, put together from each listing's ready JSON.
func (s *Server) search(game, build string, pings map[string]int, req protocol.Search) (json.RawMessage, error) {
	query, err := searchQuery(req, pings)
	if err != nil {
		return nil, err
	}
	hits, cursor, err := s.hub.Directory.Search(game, build, query, nil)
	if err != nil {
		return nil, protocol.Errorf(protocol.BadRequest, "%s", err)
	}
	size := len(cursor) + 32
	for i, hit := range hits {
		if size += len(hit.Item.JSON()) + len(`,"ping_ms":00000,`); size > pageRoom {
			req.Limit = protocol.Int(i)
			return s.search(game, build, pings, req)
		}
	}
	page := append(make([]byte, 0, size), `{"lobbies":[`...)
	for i, hit := range hits {
		if i > 0 {
			page = append(page, ',')
		}
		if page = append(page, hit.Item.JSON()...); hit.Ping >= 0 {
			page = append(page[:len(page)-1], `,"ping_ms":`...)
			page = append(strconv.AppendInt(page, int64(hit.Ping), 10), '}')
		}
	}
	if page = append(page, ']'); cursor != "" {
		page = append(append(page, `,"cursor":`...), hub.Encode(cursor)...)
	}
	return append(page, '}'), nil
}

// listLobbies is lobby.search with its fields in the URL, as JSON but for build
// and cursor.
func (s *Server) listLobbies(w http.ResponseWriter, r *http.Request, who auth.Identity) error {
	fields := map[string]json.RawMessage{}
	for name, values := range r.URL.Query() {
		switch value := []byte(values[0]); {
		case name == "build":
		case name == "cursor":
			fields[name] = hub.Encode(values[0])
		case json.Valid(value):
			fields[name] = value
		default:
			return protocol.Errorf(protocol.BadRequest, "the parameter %.40q must be one of lobby.search's fields, with a JSON value", name)
		}
	}
	var req protocol.Search
	if err := api.Decode(hub.Encode(fields), &req); err != nil {
		return err
	}
	build, err := s.game(who.Game).admit(r.URL.Query().Get("build"))
	if err != nil {
		return err
	}
	page, err := s.search(who.Game, build, nil, req)
	if err == nil {
		api.WriteJSON(w, page)
	}
	return err
}
