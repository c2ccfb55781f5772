package server

import (
	"context"
	"slices"

	"github.com/muster-net/muster/coordinator/regions"
	"github.com/muster-net/muster/internal/settings"
	"github.com/muster-net/muster/metrics"
)

// startRegions gives a coordinator its directory of relays, and has this
// process's relay report to one.
func (s *Server) startRegions(context.Context) (err error) {
	secret := s.settings.Secrets[settings.RelaySecret]
	if s.settings.Runs(settings.Coordinator) {
		s.relays, err = regions.Open(s.life, s.store, regions.Config{
			Secret: secret, CredentialTTL: s.settings.RelayCredentialTTL,
			Metrics: metrics.NewRegions(s.registry), Logger: s.log,
		})
	}
	if err != nil || s.relay == nil || s.relays == nil {
		return err
	}
	reporter, err := s.relays.Attach(s.life, s.relay, "")
	if err == nil {
		// First of all, so that lobbies move before their players do.
		s.drains = slices.Insert(s.drains, 0, reporter.Stopping)
	}
	return err
}
