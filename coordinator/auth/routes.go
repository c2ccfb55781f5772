package auth

import (
	"context"
	"errors"
	"net/http"

	"github.com/muster-net/muster/coordinator/internal/api"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
)

func (l *Local) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/auth/guest", open(l, counted(l, protocol.MethodGuest, l.guest)))
	mux.Handle("POST /v1/auth/refresh", open(l, counted(l, "refresh", l.refresh)))
	mux.Handle("POST /v1/auth/logout", open(l, l.logout))
	mux.HandleFunc("GET /.well-known/jwks.json", func(w http.ResponseWriter, r *http.Request) {
		keys, err := l.Keys(r.Context())
		l.answer(w, r, keys, err)
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		api.WriteError(w, protocol.Errorf(protocol.NotFound, "there is no route %.10s %.80q; check the method and the path", r.Method, r.URL.Path))
	})
	return mux
}

// open serves a route that needs no session token.
func open[Request, Reply any](l *Local, do func(context.Context, Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := api.ReadJSON(w, r, &request); err != nil {
			api.WriteError(w, err)
			return
		}
		reply, err := do(r.Context(), request)
		l.answer(w, r, reply, err)
	}
}

func (l *Local) answer(w http.ResponseWriter, r *http.Request, reply any, err error) {
	if err == nil {
		api.WriteJSON(w, reply)
		return
	}
	if _, told := errors.AsType[*protocol.Error](err); !told && !errors.Is(err, store.ErrUnavailable) && r.Context().Err() == nil {
		l.cfg.Log.Error("an auth request failed", "route", r.Pattern, "error", err)
	}
	api.WriteError(w, err)
}

// counted adds a way of getting a session to the metrics.
func counted[Request any](l *Local, method string, do func(context.Context, Request) (protocol.Session, error)) func(context.Context, Request) (protocol.Session, error) {
	return func(ctx context.Context, request Request) (protocol.Session, error) {
		session, err := do(ctx, request)
		result := "ok"
		if err != nil {
			result = "refused"
			if code := api.Refusal(err).Code; code == protocol.RateLimited || code == protocol.Unavailable {
				result = string(code)
			}
		}
		l.metrics.SignIns.WithLabelValues(method, result).Inc()
		return session, err
	}
}
