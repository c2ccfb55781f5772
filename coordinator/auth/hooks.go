package auth

import (
	"context"
	"sync/atomic"
)

// notice is something that the coordinator must act on. It has one field set.
type notice struct {
	Revocation *Revocation `json:",omitempty"`
	Attributes *Attributes `json:",omitempty"`
}

// hooks holds the functions that the coordinator has set.
type hooks struct {
	revoked atomic.Pointer[func(context.Context, Revocation)]
	signed  atomic.Pointer[func(context.Context, Attributes)]
}

// OnRevoke implements Service.
func (h *hooks) OnRevoke(revoked func(context.Context, Revocation)) { h.revoked.Store(&revoked) }

// OnAttributes implements Service.
func (h *hooks) OnAttributes(signed func(context.Context, Attributes)) { h.signed.Store(&signed) }

// gatewayKey holds, in the context of a request that came through a gateway, the
// func(notice) that sends a notice back with the reply.
type gatewayKey struct{}

func (h *hooks) notify(ctx context.Context, n notice) {
	if sendBack, ok := ctx.Value(gatewayKey{}).(func(notice)); ok {
		sendBack(n)
		return
	}
	// The change is made, so a caller who hangs up must not stop its effect.
	ctx = context.WithoutCancel(ctx)
	if revoked := h.revoked.Load(); revoked != nil && n.Revocation != nil {
		(*revoked)(ctx, *n.Revocation)
	}
	if signed := h.signed.Load(); signed != nil && n.Attributes != nil {
		(*signed)(ctx, *n.Attributes)
	}
}

func (h *hooks) revoke(ctx context.Context, r Revocation) { h.notify(ctx, notice{Revocation: &r}) }
