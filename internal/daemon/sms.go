package daemon

import (
	"earshot/internal/config"
	"earshot/internal/sms"
)

func wireSMS(p *parts) error {
	counter := &sms.Counter{Inbox: sms.NewInbox(p.db), Config: p.settings.Get, Journal: p.journal, Secrets: p.secrets, Post: p.outbox.Post}
	if err := counter.MaskAgain(); err != nil {
		return err
	}
	listener := sms.NewListener(counter, p.home, p.log)
	retention := sms.Retention{Inbox: counter.Inbox, Config: p.settings.Get, Log: p.log}
	counter.Handle(p.mux)
	sms.Pairer{Listener: listener, Settings: p.settings}.Handle(p.mux)
	sms.Tools{Counter: counter, Label: p.notifier.Label}.AddTo(p.tools)
	p.settings.OnChange(func(*config.Config) {
		listener.Apply()
		retention.Recheck()
	})
	p.listeners = append(p.listeners, listener.Health)
	p.tasks = append(p.tasks, listener.Run, retention.Run)
	return nil
}
