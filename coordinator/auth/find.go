package auth

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/cases"

	"github.com/muster-net/muster/coordinator/protocol"
	"github.com/muster-net/muster/coordinator/store"
)

const maxFound = 50

func (l *Local) profile(game string, a *account) Profile {
	p := Profile{Account: a.view(), SeenAt: a.Seen.UTC().Truncate(time.Second), Sessions: len(a.Sessions)}
	if a.Ban.holds(time.Now()) {
		p.Ban = a.Ban
	}
	if g := l.games[game]; g != nil {
		p.Server = slices.Contains(g.serverKeys, a.ServerKey)
	}
	return p
}

// Profile implements Admin.
func (l *Local) Profile(ctx context.Context, game, playerID string) (Profile, error) {
	a, err := l.begin(ctx, game).existing(playerID)
	if err != nil {
		return Profile{}, err
	}
	return l.profile(game, a), nil
}

// Find implements Admin.
func (l *Local) Find(ctx context.Context, game, query string) ([]Profile, error) {
	query = trim(query)
	byID, err := l.Profile(ctx, game, strings.ToLower(query))
	if !errors.Is(err, protocol.NotFound) {
		return []Profile{byID}, err
	}
	found := []Profile{}
	add := func(a *account) {
		if a != nil && !a.Deleted && !slices.ContainsFunc(found, func(p Profile) bool { return p.Player.ID == a.ID }) {
			found = append(found, l.profile(game, a))
		}
	}
	exact := []login{{protocol.Login{Method: protocol.MethodSteam}, query}, {protocol.Login{Method: protocol.MethodCustom}, query}}
	if username, err := usernameLogin(query); err == nil {
		exact = append(exact, username)
	}
	for _, candidate := range exact {
		a, err := l.begin(ctx, game).owner(candidate)
		if err != nil {
			return nil, err
		}
		add(a)
	}
	first, fold, full := len(found), cases.Fold(), errors.New("enough")
	part := fold.String(query)
	err = l.store.Scan(ctx, game, accountKey("").Kind, func(record store.Record) error {
		a, err := store.Decode[account](record)
		if err != nil {
			return err
		}
		if strings.Contains(fold.String(a.Name), part) || slices.ContainsFunc(a.Logins, func(l login) bool { return l.Subject == query }) {
			add(a)
		}
		if len(found) >= maxFound {
			return full
		}
		return nil
	})
	if err != nil && !errors.Is(err, full) {
		return nil, err
	}
	slices.SortFunc(found[first:], func(a, b Profile) int {
		return cmp.Or(b.SeenAt.Compare(a.SeenAt), cmp.Compare(a.Player.ID, b.Player.ID))
	})
	return found, nil
}

// Players implements Service.
func (l *Local) Players(ctx context.Context, game string, ids []string) ([]protocol.Player, error) {
	keys := make([]store.Key, len(ids))
	for i, id := range ids {
		keys[i] = accountKey(id)
	}
	records, _, err := l.store.Get(ctx, game, keys...)
	var players []protocol.Player
	for _, record := range records {
		a, err := store.Decode[account](record)
		if err != nil {
			return nil, err
		}
		if a != nil && !a.Deleted {
			players = append(players, a.player())
		}
	}
	return players, err
}

// PlayerByUsername implements Service.
func (l *Local) PlayerByUsername(ctx context.Context, game, typed string) (protocol.Player, error) {
	username, err := usernameLogin(typed)
	if err != nil {
		return protocol.Player{}, err
	}
	a, err := l.begin(ctx, game).owner(username)
	if a == nil {
		return protocol.Player{}, cmp.Or[error](err, protocol.Errorf(protocol.NotFound, "no player has that username; check its spelling"))
	}
	return a.player(), nil
}
