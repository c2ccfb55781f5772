package auth

import (
	"context"
	"errors"
	"net/http"

	"github.com/muster-net/muster/coordinator/internal/api"
	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
)

const jwksPath = "/.well-known/jwks.json"

func (l *Local) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/auth/guest", open(l, counted(l, protocol.MethodGuest, l.guest)))
	mux.Handle("POST /v1/auth/server", open(l, counted(l, "server", l.server)))
	mux.Handle("POST /v1/auth/register", open(l, counted(l, protocol.MethodPassword, l.register)))
	mux.Handle("POST /v1/auth/login", open(l, counted(l, protocol.MethodPassword, l.login)))
	for _, method := range []string{protocol.MethodSteam, protocol.MethodOIDC, protocol.MethodCustom} {
		mux.Handle("POST /v1/auth/"+method, open(l, counted(l, method, l.external(method))))
	}
	mux.Handle("GET /v1/auth/account", own(l, l.showAccount))
	mux.Handle("POST /v1/auth/link", own(l, l.link))
	mux.Handle("POST /v1/auth/unlink", own(l, l.unlink))
	mux.Handle("POST /v1/auth/rename", own(l, l.rename))
	mux.Handle("POST /v1/auth/password", own(l, l.changePassword))
	mux.Handle("POST /v1/auth/delete", own(l, l.deleteOwn))
	mux.Handle("POST /v1/auth/refresh", open(l, counted(l, "refresh", l.refresh)))
	mux.Handle("POST /v1/auth/logout", open(l, l.logout))
	mux.HandleFunc("GET "+jwksPath, func(w http.ResponseWriter, r *http.Request) {
		keys, err := l.Keys(r.Context())
		l.answer(w, r, keys, err)
	})
	mux.HandleFunc("/", api.NoRoute)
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

// own serves a route by which a player reads or changes their account.
func own[Request, Reply any](l *Local, do func(context.Context, Identity, Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var reply Reply
		who, err := l.Authenticate(r.Context(), api.Bearer(r))
		if err == nil && r.Method == http.MethodPost {
			err = api.ReadJSON(w, r, &request)
		}
		if err == nil {
			reply, err = do(r.Context(), who, request)
		}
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
