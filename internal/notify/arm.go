package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"earshot/internal/health"
	"earshot/internal/outbox"
	"earshot/internal/session"
	"earshot/internal/store"
	"earshot/internal/tool"
)

const notifyUsage = "Usage: /notify (the next run), /notify on (every run), /notify off, /notify test"

var errNoSession = errors.New("this works only in an interactive session that Earshot is connected to")

// Arming is /notify and notify_me.
type Arming struct {
	*Notifier
	// Armed is called after a session's choice has changed.
	Armed func()
	// SettingsProblem says why config.toml is not in force, or nil.
	SettingsProblem func() error
}

// AddTo defines the command and the tool.
func (a Arming) AddTo(box *tool.Box) {
	inHost := func(to tool.Audience) bool { return to.Host != "" }
	box.AddCommand(tool.Tool{
		Spec:    tool.Spec{Name: "notify", Description: "Notify my phone when the next run ends", Hint: "[on|off|test]"},
		Offered: inHost, Run: a.command,
	})
	box.AddTool(tool.Tool{
		Spec: tool.Spec{
			Name: "notify_me", Harmless: true, Schema: []byte(`{"type":"object","properties":{}}`),
			Description: "Notify the user's phone once, when this run completes or fails. Call it only when the user explicitly asks to be notified.",
		},
		Offered: inHost,
		Run: func(_ context.Context, call tool.Call) (string, error) {
			if call.Session.Arm == session.On {
				return a.arm(call.Session, session.On)
			}
			return a.arm(call.Session, session.Once)
		},
	})
}

func (a Arming) command(ctx context.Context, call tool.Call) (string, error) {
	switch strings.ToLower(call.Line) {
	case "", "once":
		return a.arm(call.Session, session.Once)
	case "on":
		return a.arm(call.Session, session.On)
	case "off":
		return a.arm(call.Session, session.Off)
	case "test":
		return a.test(ctx, call.Session)
	}
	return notifyUsage, nil
}

func (a Arming) arm(s session.Session, arm session.Arm) (string, error) {
	if !s.Live() {
		return "", errNoSession
	}
	if arm != session.Off {
		if err := a.usable(); err != nil {
			return "", err
		}
	}
	if err := a.DB.Write(func(tx *store.Tx) error {
		return session.Update(tx, s.Key, func(s *session.Session) { s.Arm = arm })
	}); err != nil {
		return "", err
	}
	a.Armed()
	return map[session.Arm]string{
		session.Once: "Your phone will be notified once, when the next run completes or fails.",
		session.On:   "Your phone will be notified of every run.",
		session.Off:  "Notifications are off for this session.",
	}[arm], nil
}

// usable says why no channel can work, if that is so. An outage is no reason: notices wait.
func (a Arming) usable() error {
	channels, err := a.Outbox.Health()
	switch {
	case err != nil || slices.ContainsFunc(channels, func(c health.Report) bool { return c.Level != health.Yellow }):
		return err
	case len(channels) > 0:
		return fmt.Errorf("no channel works: %s: %s; %s", channels[0].Name, channels[0].Cause, channels[0].Cure)
	case a.SettingsProblem() != nil:
		return fmt.Errorf("no channel works: %w", a.SettingsProblem())
	}
	return errors.New("no channel is set up; run `earshot setup`")
}

func (a Arming) test(ctx context.Context, s session.Session) (string, error) {
	if len(a.Outbox.Outlets()) == 0 {
		return "", a.usable()
	}
	s.Turn.ReplyTo = session.Chat{}
	id, err := a.Outbox.Send(Words(a.Config()).ForTest(a.Subject(s), time.Now()), a.Route(s))
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	fates, err := a.Outbox.Wait(ctx, id, outbox.Tried)
	if outbox.Arrived(fates) {
		return "Test notification sent.", err
	}
	return "The test notification has not been delivered yet; `earshot log` follows it.", err
}
