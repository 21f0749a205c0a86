package outbox

import (
	"time"

	"earshot/internal/channel"
	"earshot/internal/health"
	"earshot/internal/store"
)

// Polled records the result of a two-way channel's poll, for its health.
func (o *Outbox) Polled(channelName string, err error) {
	for _, s := range o.currentSenders() {
		if s.Section.Name != channelName {
			continue
		}
		s.mu.Lock()
		if err == nil {
			s.polls, s.lastPoll = streak{}, time.Now()
		} else {
			s.note(&s.polls, "poll", channel.Classify(err))
		}
		s.mu.Unlock()
	}
}

// streak is the failures since the last success.
type streak struct {
	last  *channel.Error
	count int
}

func (s *sender) noteSend(failure *channel.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if failure == nil {
		s.sends = streak{}
	} else {
		s.note(&s.sends, "send", failure)
	}
}

// note logs a failure unless it repeats the last.
func (s *sender) note(failures *streak, action string, failure *channel.Error) {
	if failures.last == nil || failures.last.Cause != failure.Cause {
		s.outbox.log.Warn(action+" failed", "channel", s.Section.Name, "cause", failure.Cause)
	}
	*failures = streak{failure, failures.count + 1}
}

// Health reports on each channel.
func (o *Outbox) Health() ([]health.Report, error) {
	reports := []health.Report{}
	for _, s := range o.currentSenders() {
		report := s.health()
		report.Cause = o.secrets.Hide(report.Cause)
		var err error
		if report.Backlog, err = Backlog(o.db, s.Section.Name); err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

func (s *sender) health() health.Report {
	s.mu.Lock()
	defer s.mu.Unlock()
	report := health.Report{
		Name: s.Section.Name, Type: s.Section.Type, Level: health.Green, Fallback: s.Section.Fallback,
		Errors: max(s.sends.count, s.polls.count), LastPoll: s.lastPoll, TwoWay: s.Traits().TwoWay,
	}
	for _, failure := range []*channel.Error{s.sends.last, s.polls.last, s.Problem} {
		if failure == nil || report.Level == health.Yellow {
			continue
		}
		report.Level, report.Cause, report.Cure = health.Red, failure.Cause, failure.Cure
		if failure.Class == channel.Setup {
			report.Level = health.Yellow
		}
	}
	return report
}

// Backlog counts what waits for a channel; for an empty name, what waits for any to be set up.
func Backlog(q store.Querier, channelName string) (int, error) {
	count, _, err := store.One(q, store.Column[int], `SELECT
		(SELECT count(*) FROM deliveries WHERE state = 'pending' AND channel = ?1) +
		(SELECT count(*) FROM deliveries WHERE state = 'held' AND channel = ?1)`, channelName)
	return count, err
}
