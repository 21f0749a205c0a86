package daemon

import (
	"errors"
	"time"

	"earshot/internal/ask"
	"earshot/internal/config"
	"earshot/internal/home"
	"earshot/internal/journal"
	"earshot/internal/session"
	"earshot/internal/store"
)

// historyLife is how long the log, closed sessions and closed asks are kept.
const historyLife = 30 * 24 * time.Hour

func wireUpkeep(p *parts) error {
	p.logSettingsProblem()
	p.settings.OnChange(func(*config.Config) { p.tools.Changed.Raise() })
	displaced := home.Watch(p.home.Database())
	p.every(time.Second, "read the spool", func() error {
		if displaced() {
			// What it went on to accept would be lost, and it would take its successor's messages.
			p.stop()
			return nil
		}
		p.refreshSettings()
		return p.desk.CatchUp()
	})

	p.tidiers = append(p.tidiers, p.outbox.Tidy, journal.Prune, session.Prune, ask.Prune)
	started := time.Now()
	p.every(15*time.Minute, "tidy", func() (err error) {
		if time.Since(started) < time.Minute {
			return nil // A client is waiting for the start.
		}
		before := time.Now().Add(-historyLife)
		for _, tidy := range p.tidiers {
			err = errors.Join(err, p.db.Write(func(tx *store.Tx) error { return tidy(tx, before) }))
		}
		return errors.Join(err, p.db.Write(store.Shrink))
	})
	return nil
}

func (p *parts) refreshSettings() {
	if p.settings.Refresh() {
		p.logSettingsProblem()
	}
}

func (p *parts) logSettingsProblem() {
	if err := p.settings.Problem(); err != nil {
		p.log.Error("the last good settings stay in force", "err", err)
	}
}
