package pi

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"earshot/internal/host/adapter"
	"earshot/internal/session"
	"earshot/internal/text"
	"earshot/internal/wakeup"
)

// maxQueued is how many prompts may wait for one run.
const maxQueued = 100

// driver carries out commands through the extension.
type driver struct {
	pi        *adapter.Conn
	runs      *translator
	questions *questions

	// starting is held while a run is being started, so that the next prompt finds it running.
	starting sync.Mutex
}

// Do implements session.Driver.
func (d *driver) Do(ctx context.Context, command session.Command) (session.Result, error) {
	switch command.Verb {
	case session.Answer:
		return session.Result{}, d.questions.answer(command)
	case session.Prompt, session.Wake:
		d.starting.Lock()
		defer d.starting.Unlock()
		if queued, err := d.runs.enqueue(command); queued || err != nil {
			return session.Result{}, err
		}
	case session.Stop:
		return session.Result{Dropped: d.runs.expectStop()}, d.pi.Call(ctx, string(command.Verb), command, nil)
	case session.Steer:
		d.runs.expectSteer(command)
	case session.Badge:
		d.runs.keepBadge(command)
	case session.Warn:
		command.Text = text.Visible(command.Text)
	case session.Inject:
	default:
		return session.Result{}, fmt.Errorf("a Pi session cannot %.20s", command.Verb)
	}
	return session.Result{}, d.pi.Call(ctx, string(command.Verb), command, nil)
}

// deliverQueued gives each waiting prompt a run of its own. Pi's own queue would merge it into the
// current run, whose reply would then be lost.
func (d *driver) deliverQueued(ctx context.Context) {
	for changed := d.runs.changed.Next(); ; changed = d.runs.changed.Next() {
		if !d.deliverNext(ctx) && !wakeup.Sleep(ctx, 0, changed) {
			return
		}
	}
}

func (d *driver) deliverNext(ctx context.Context) bool {
	d.starting.Lock()
	defer d.starting.Unlock()
	command, due := d.runs.dequeue()
	if !due {
		return false
	}
	if err := d.pi.Call(ctx, string(command.Verb), command, nil); err != nil {
		// Its sender was told that it is queued, so only a failed turn can reach them now.
		d.runs.report(session.Event{Kind: session.Prompted, Command: command.ID})
		d.runs.report(session.Event{Kind: session.Finished, Outcome: session.Failed, Text: err.Error()})
	}
	return true
}

// enqueue keeps a command if it has to wait.
func (t *translator) enqueue(command session.Command) (queued bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case command.Session != t.about.Session:
		return false, text.Error("its Pi has moved on to another session", "Pi 已经切换到别的会话")
	case !t.run.active && len(t.queue) == 0:
		return false, nil
	case len(t.queue) >= maxQueued:
		return false, text.Errorf("%d messages already wait for this run", "这轮任务已经有 %d 条消息在排队", maxQueued)
	}
	t.queue = append(t.queue, command)
	t.changed.Raise()
	return true, nil
}

func (t *translator) dequeue() (command session.Command, due bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.run.active || t.ending || len(t.queue) == 0 {
		return command, false
	}
	command = t.queue[0]
	t.queue = slices.Delete(t.queue, 0, 1)
	return command, true
}

func (t *translator) expectSteer(command session.Command) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.run.active {
		t.run.steers = append(t.run.steers, command)
	}
}

// expectStop also drops the queue: whoever stops a session wants it to rest. It returns the phone's unread messages.
func (t *translator) expectStop() (dropped []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, command := range slices.Concat(t.run.steers, t.queue) {
		if command.Verb != session.Wake {
			dropped = append(dropped, command.ID)
		}
	}
	t.run.stopAsked, t.run.steers, t.queue = t.run.active, nil, nil
	return dropped
}

func (t *translator) keepBadge(command session.Command) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if command.Session == t.about.Session {
		t.badge = command.Text
	}
}

func (t *translator) hasDesk() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.headless
}
