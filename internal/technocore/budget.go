package technocore

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"earshot/internal/text"
)

const (
	defaultPause = time.Minute
	maxPause     = time.Hour
	limitsMaxAge = 6 * time.Hour
	maxLongPolls = 3
	maxWait      = 10 * time.Second
)

// ThrottledError says that the server asked for a pause, which holds for
// every room.
type ThrottledError struct{ Until time.Time }

func (e *ThrottledError) Error() string { return e.words(text.English) }

// Chinese implements text.Translated.
func (e *ThrottledError) Chinese() string { return e.words(text.Chinese) }

func (e *ThrottledError) words(lang text.Lang) string {
	return lang.F("the server's rate limit pauses reading for %s", "服务器限流，读取暂停 %s", max(time.Until(e.Until).Round(time.Second), time.Second))
}

// limits is what a server allows one address.
type limits struct {
	readsPerMinute float64
	wait           time.Duration
	waiters        int
	ephemeralTTL   time.Duration
}

func defaultLimits() limits { return limits{readsPerMinute: 120, wait: maxWait, waiters: 4} }

// longPolls leaves one waiter slot to the other tools on this address.
func (l limits) longPolls() int {
	if l.wait < time.Second {
		return 0
	}
	return max(0, min(maxLongPolls, l.waiters-1))
}

// share splits half of the server's budget into a burst and a refill, so
// that no minute holds more than that half.
func (l limits) share() (burst int, perMinute float64) {
	half := l.readsPerMinute / 2
	burst = max(1, int(half/5))
	return burst, max(half-float64(burst), half/2)
}

// budget paces every read of one client.
type budget struct {
	mu          sync.Mutex
	limits      limits
	learned     time.Time // zero until the server has stated its limits
	pausedUntil time.Time
	tokens      *rate.Limiter

	learning chan struct{} // admits one lookup of the limits at a time
}

func newBudget() *budget {
	b := &budget{learning: make(chan struct{}, 1), limits: defaultLimits()}
	burst, perMinute := b.limits.share()
	b.tokens = rate.NewLimiter(rate.Limit(perMinute/60), burst)
	return b
}

func (b *budget) current() (l limits, fresh bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.limits, !b.learned.IsZero() && time.Since(b.learned) < limitsMaxAge
}

func (b *budget) set(l limits) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limits, b.learned = l, time.Now()
	burst, perMinute := l.share()
	b.tokens.SetLimit(rate.Limit(perMinute / 60))
	b.tokens.SetBurst(burst)
}

// spend waits for the next read's turn, or fails at once during a pause.
func (b *budget) spend(ctx context.Context) error {
	if err := b.paused(); err != nil {
		return err
	}
	if err := b.tokens.Wait(ctx); err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return text.Error("the read budget is spent for now", "读取额度暂时用完了")
	}
	return b.paused()
}

func (b *budget) paused() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Now().Before(b.pausedUntil) {
		return &ThrottledError{Until: b.pausedUntil}
	}
	return nil
}

func (b *budget) pause(d time.Duration) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if until := time.Now().Add(d); until.After(b.pausedUntil) {
		b.pausedUntil = until
	}
	b.learned = time.Time{} // the limits may have been lowered
	return &ThrottledError{Until: b.pausedUntil}
}

// retryAfter reads the pause from the header, or else from the body.
func retryAfter(resp *http.Response) time.Duration {
	value := resp.Header.Get("Retry-After")
	if value == "" {
		body, _ := io.ReadAll(io.LimitReader(resp.Body, 1024))
		_, rest, _ := strings.Cut(string(body), "retry after: ")
		value, _, _ = strings.Cut(rest, "s")
	}
	pause := defaultPause
	if seconds, err := strconv.ParseUint(strings.TrimSpace(value), 10, 64); err == nil {
		pause = time.Duration(min(seconds, uint64(maxPause.Seconds()))) * time.Second
	} else if at, err := http.ParseTime(value); err == nil {
		pause = time.Until(at)
	}
	return min(max(pause, time.Second), maxPause)
}

// learnLimits asks the server for its limits unless they are fresh. Neither
// document counts against the read budget.
func (c *Client) learnLimits(ctx context.Context) error {
	select {
	case c.budget.learning <- struct{}{}:
		defer func() { <-c.budget.learning }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, fresh := c.budget.current(); fresh {
		return nil
	}
	if err := c.budget.paused(); err != nil {
		return err
	}
	l := defaultLimits()
	for _, path := range []string{"/.well-known/agent.json", "/config"} {
		err := c.get(ctx, path, requestTimeout, func(resp *http.Response) error {
			// An unreadable document states nothing, and the defaults hold.
			body, _ := readAtMost(resp.Body, 256<<10)
			l = l.amended(body)
			return nil
		})
		var status *StatusError
		if absent := errors.As(err, &status) && status.Code < 500; err != nil && !absent {
			return err
		}
	}
	c.budget.set(l)
	return nil
}

// amended returns l with whatever either document states.
func (l limits) amended(body []byte) limits {
	var doc struct {
		Settings struct {
			Reads   float64  `json:"rate_read"`
			Wait    *float64 `json:"max_wait"`
			Waiters *int     `json:"max_waiters_per_ip"`
		} `json:"settings"`
		Limits struct {
			Reads float64  `json:"reads_per_minute_per_ip"`
			Wait  *float64 `json:"long_poll_seconds"`
			TTL   float64  `json:"ephemeral_ttl_seconds"`
		} `json:"limits"`
	}
	if json.Unmarshal(body, &doc) != nil {
		return l
	}
	if reads := max(doc.Settings.Reads, doc.Limits.Reads); reads >= 1 {
		l.readsPerMinute = min(reads, 1e6)
	}
	if doc.Limits.TTL > 0 {
		l.ephemeralTTL = time.Duration(min(doc.Limits.TTL, loneMessageLifetime.Seconds())) * time.Second
	}
	for _, wait := range []*float64{doc.Settings.Wait, doc.Limits.Wait} {
		if wait != nil {
			l.wait = time.Duration(min(max(*wait, 0), maxWait.Seconds()) * float64(time.Second))
		}
	}
	if doc.Settings.Waiters != nil {
		l.waiters = max(0, *doc.Settings.Waiters)
	}
	return l
}
