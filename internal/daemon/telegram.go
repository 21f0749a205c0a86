package daemon

import "earshot/internal/channel/telegram"

func wireTelegram(p *parts) error {
	pairer := &telegram.Pairer{DB: p.db, Settings: p.settings, Outbox: p.outbox, Secrets: p.secrets, Lifetime: telegram.CodeLifetime}
	pairer.Handle(p.mux)
	p.tasks = append(p.tasks, pairer.Run)
	return nil
}
