package uplink

import (
	"context"
	"errors"

	"earshot/internal/host"
	"earshot/internal/link"
	"earshot/internal/tool"
)

// ErrAway fails a tool or command quickly while the daemon is stopped or hung.
var ErrAway = errors.New("the Earshot daemon is not answering; `earshot status` says why")

// Use runs a tool or slash command, after the events reported before it. Host is filled in.
func (u *Uplink) Use(ctx context.Context, request host.UseRequest) (string, error) {
	request.Host = u.Host
	brief, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	u.Flush(brief)
	conn := u.online(brief)
	if conn == nil {
		return "", ErrAway
	}
	// A tool may rightly take minutes, so a hung daemon has to be found out first.
	if _, err := host.CatchUp.Call(brief, conn, link.None{}); err != nil {
		return "", ErrAway
	}
	return host.Use.Call(ctx, conn, request)
}

func (u *Uplink) followCatalog() {
	var has *tool.Catalog
	u.keep(u.ctx, func(conn *link.Conn) (bool, error) {
		catalog, err := host.Offer.Call(u.ctx, conn, host.OfferRequest{Host: u.Host, Has: has})
		if err == nil {
			has = &catalog
			u.OnCatalog(catalog)
		}
		return false, err
	})
}
