package dsh

import (
	"context"
	"io"

	"earshot/internal/home"
	"earshot/internal/host/adapter"
	"earshot/internal/link"
	"earshot/internal/proc"
	"earshot/internal/session"
	"earshot/internal/uplink"
)

type hello struct{ PID, Port int }

// runHelper is `earshot link dsh`, which lives as long as the plugin is loaded.
func runHelper(ctx context.Context, dir home.Dir, _ []string, in io.Reader, out io.Writer) error {
	conn := adapter.New(out)
	turns := newTranslator(nil)
	open := &asks{turns: turns}
	orders := &driver{plugin: conn, turns: turns, asks: open}
	up := conn.Open(uplink.Options{Home: dir, Host: name, Driver: orders, Drives: true, Launches: true})
	defer up.Close()
	daemon := &link.Client{Home: dir, Start: link.UnlessStopped}
	defer daemon.Close()

	var process proc.ID // Guarded by the translator's lock, as every report is.
	where := loadAddress(dir)
	turns.report = func(e session.Event) {
		e.Process, e.URL = process, where.of(e.Session)
		up.Report(e)
	}
	adapter.On(conn, "hello", func(h hello) {
		turns.mu.Lock()
		defer turns.mu.Unlock()
		process = proc.Identify(h.PID)
		where.listening(h.Port)
	})
	adapter.On(conn, "event", turns.onEvent)
	adapter.On(conn, "asked", open.onAsked)
	adapter.On(conn, "resolved", open.onResolved)
	adapter.Serve(conn, "page", newPage(daemon, where).serve)
	conn.Run(ctx, in)

	left := turns.leave()
	if h, err := findHome(); err == nil && !h.connected() {
		// The plugin was uninstalled. Its turns go on without Earshot, so they have not died.
		for _, id := range left {
			up.Report(session.Event{Session: id, Kind: session.Closed, Outcome: session.Stopped})
		}
	}
	return nil
}
