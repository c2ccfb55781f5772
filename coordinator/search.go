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

// page is a protocol.Found, to be put together from each listing's ready JSON.
type page struct {
	hits   []search.Hit[*hub.Listing]
	cursor string
}

func (s *Server) search(game, build string, pings map[string]int, req protocol.Search) (page, error) {
	query, err := searchQuery(req, pings)
	if err != nil {
		return page{}, err
	}
	hits, cursor, err := s.hub.Directory.Search(game, build, query, nil)
	if err != nil {
		return page{}, protocol.Errorf(protocol.BadRequest, "%s", err)
	}
	size := 0
	for i, hit := range hits {
		if size += len(hit.Item.JSON()) + len(`,"ping_ms":00000,`); size > pageRoom {
			req.Limit = protocol.Int(i)
			return s.search(game, build, pings, req)
		}
	}
	return page{hits, cursor}, nil
}

func (p page) appendJSON(b []byte) []byte {
	b = append(b, `{"lobbies":[`...)
	for i, hit := range p.hits {
		if i > 0 {
			b = append(b, ',')
		}
		if b = append(b, hit.Item.JSON()...); hit.Ping >= 0 {
			b = append(b[:len(b)-1], `,"ping_ms":`...)
			b = append(strconv.AppendInt(b, int64(hit.Ping), 10), '}')
		}
	}
	if b = append(b, ']'); p.cursor != "" {
		b = append(append(b, `,"cursor":`...), hub.Encode(p.cursor)...)
	}
	return append(b, '}')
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
	found, err := s.search(who.Game, build, nil, req)
	if err == nil {
		api.WriteJSON(w, json.RawMessage(found.appendJSON(nil)))
	}
	return err
}
