package daemon

import (
	"earshot/internal/config"
	"earshot/internal/httpclient"
	"earshot/internal/watch"
)

func wireRooms(p *parts) error {
	watcher, err := watch.New(watch.Parts{
		DB: p.db, Control: p.control, Outbox: p.outbox, Journal: p.journal, Secrets: p.secrets,
		Config: p.settings.Get, Log: p.log, Transport: httpclient.New("").Transport,
	})
	if err != nil {
		return err
	}
	watcher.AddTo(p.tools)
	watcher.Handle(p.mux)
	p.sessions.Observe(watcher.OnEvent)
	p.settings.OnChange(func(*config.Config) { watcher.Changed.Raise() })
	p.tasks = append(p.tasks, watcher.Run)
	p.tidiers = append(p.tidiers, watch.Prune)
	p.listeners = append(p.listeners, watcher.Health)
	return nil
}
