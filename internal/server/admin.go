package server

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func (s *Server) startAdmin(context.Context) error {
	listener, err := s.listen("admin-listen", s.settings.AdminListen)
	if err != nil {
		return err
	}
	s.AdminURL = "http://" + reachable(listener.Addr())
	mux := http.NewServeMux()
	s.health(mux)
	mux.HandleFunc("GET /admin/v1/backup", s.serveBackup)
	mux.Handle("GET /metrics", promhttp.HandlerFor(s.registry, promhttp.HandlerOpts{}))
	s.serve(listener, mux)
	return nil
}
