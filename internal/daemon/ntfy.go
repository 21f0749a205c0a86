package daemon

import (
	"context"
	"slices"

	"earshot/internal/channel/ntfy"
	"earshot/internal/link"
	"earshot/internal/outbox"
)

func wireNtfy(p *parts) error {
	ntfy.PairCall.Handle(p.mux, func(_ context.Context, _ link.Peer, request ntfy.PairRequest) (ntfy.Pairing, error) {
		hasChat := slices.ContainsFunc(p.outbox.Outlets(), func(o outbox.Outlet) bool { return o.Traits().TwoWay })
		return ntfy.Pair(p.settings, request, hasChat)
	})
	return nil
}
