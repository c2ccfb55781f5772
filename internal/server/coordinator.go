package server

import (
	"context"
	"net"

	"github.com/muster-net/muster/clients/js"
	"github.com/muster-net/muster/coordinator"
	"github.com/muster-net/muster/internal/settings"
)

func (s *Server) startCoordinator(ctx context.Context) error {
	if !s.settings.Runs(settings.Coordinator) {
		return nil
	}
	listener, err := s.listen("listen", s.settings.Listen)
	if err != nil {
		return err
	}
	public := !listener.Addr().(*net.TCPAddr).IP.IsLoopback() || len(s.settings.TrustedProxies) > 0
	if public && len(s.settings.Games) == 0 {
		s.log.Warn("this server is public and accepts any game id, so anyone can run a game on it; list yours under games in --config")
	}
	listener, s.URL = s.secure(listener)

	config := s.settings.CoordinatorConfig()
	config.Store, config.Auth, config.Log, config.Metrics = s.store, s.auth, s.log, s.registry
	config.Relays.Directory = s.relays
	config.Site = js.Site()
	if s.coordinator, err = coordinator.New(ctx, config); err != nil {
		return err
	}
	s.serve(listener, s.coordinator)
	s.drains = append(s.drains, s.coordinator.Drain)
	s.closers = append(s.closers, func() error { s.coordinator.Close(); return nil })
	return nil
}
