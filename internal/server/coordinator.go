package server

import (
	"context"
	"net/http"

	"github.com/muster-net/muster/internal/settings"
)

func (s *Server) startCoordinator(context.Context) error {
	if !s.settings.Runs(settings.Coordinator) {
		return nil
	}
	listener, err := s.listen("listen", s.settings.Listen)
	if err != nil {
		return err
	}
	listener, s.URL = s.secure(listener)
	mux := http.NewServeMux()
	s.health(mux)
	mux.Handle("/", s.auth)
	s.serve(listener, mux)
	return nil
}
