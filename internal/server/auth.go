package server

import (
	"context"

	"github.com/muster-net/muster/coordinator/auth"
	"github.com/muster-net/muster/internal/settings"
)

func (s *Server) startAuth(context.Context) error {
	if !s.settings.Runs(settings.Auth) {
		return nil
	}
	config := s.settings.AuthConfig()
	config.Log, config.Registerer = s.log, s.registry
	ctx, stop := context.WithCancel(s.life)
	s.closers = append(s.closers, func() error { stop(); return nil })
	local, err := auth.New(ctx, s.store, []byte(s.settings.Secrets[settings.ClusterSecret]), config)
	if err != nil {
		return err
	}
	s.auth = local
	return nil
}
