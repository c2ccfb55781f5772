package coordinator

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/coordinator/internal/api"
	"github.com/muster-net/muster/coordinator/protocol"
)

func (s *Server) serveHTTP() {
	healthy := map[string]string{"status": "ok"}
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { api.WriteJSON(w, healthy) })
	s.mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if s.hub.Draining.Load() {
			api.WriteError(w, errDraining)
		} else if err := s.cfg.Store.Ping(r.Context()); err != nil {
			api.WriteError(w, err)
		} else {
			api.WriteJSON(w, healthy)
		}
	})
	s.mux.Handle("/.well-known/jwks.json", s.cfg.Auth)
	s.mux.HandleFunc("/v1/auth/", func(w http.ResponseWriter, r *http.Request) {
		if err := s.limitAddress(r, signIns); err != nil {
			api.WriteError(w, err)
			return
		}
		s.cfg.Auth.ServeHTTP(w, r)
	})
	s.mux.HandleFunc("/v1/", api.NoRoute)
	if s.cfg.Site != nil {
		s.mux.Handle("/", s.cfg.Site)
	} else {
		s.mux.HandleFunc("/", api.NoRoute)
	}
}

// ServeHTTP answers the players' routes.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if origin := r.Header.Get("Origin"); origin != "" {
		// Any origin may read a reply, since none is won by a cookie. That lets a
		// page read its own refusal too.
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Expose-Headers", "Retry-After, Date")
		if r.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE")
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
			w.Header().Set("Access-Control-Max-Age", "7200")
			w.WriteHeader(http.StatusNoContent)
			return
		}
		if !s.allowsOrigin(origin, r.Host) {
			api.WriteError(w, protocol.Errorf(protocol.Forbidden, "the origin %.100q is not allowed; the operator can add it to origins", origin))
			return
		}
	}
	s.mux.ServeHTTP(w, r.WithContext(api.WithAddress(r.Context(), s.addressOf(r))))
}

func (s *Server) allowsOrigin(origin, host string) bool {
	if len(s.cfg.Origins) == 0 {
		return true
	}
	if parsed, err := url.Parse(origin); err == nil && strings.EqualFold(parsed.Host, host) {
		return true
	}
	return slices.ContainsFunc(s.cfg.Origins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
}

// route serves a pattern to signed-in players, and measures it as the op name.
// serve writes the reply unless it returns an error.
func (s *Server) route(pattern, name string, serve func(http.ResponseWriter, *http.Request, auth.Identity) error) {
	meter := s.meter(name)
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		who, err := s.bearer(r)
		if err == nil {
			err = serve(w, r, who)
		}
		if refusal := meter.record(start, err); refusal != nil {
			api.WriteError(w, refusal)
		}
	})
}

func (s *Server) bearer(r *http.Request) (auth.Identity, error) {
	token := api.Bearer(r)
	if token == "" {
		return auth.Identity{}, protocol.Errorf(protocol.Unauthorized, "send a session token in the header Authorization: Bearer TOKEN")
	}
	if err := s.limitAddress(r, httpRequests); err != nil {
		return auth.Identity{}, err
	}
	return s.cfg.Auth.Authenticate(r.Context(), token)
}
