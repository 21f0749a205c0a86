package chat

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"
	"syscall"
	"time"

	"earshot/internal/notice"
	"earshot/internal/proc"
	"earshot/internal/session"
	"earshot/internal/store"
	"earshot/internal/text"
	"earshot/internal/tool"
	"earshot/internal/wakeup"
	"earshot/internal/workspace"
)

// How long a host has to connect after a restart, to take a command, and to start or resume a session.
const (
	attachWait  = 10 * time.Second
	commandWait = time.Minute
	launchWait  = 2 * time.Minute
)

type jobKind string

const (
	promptJob           = jobKind(session.Prompt)
	steerJob            = jobKind(session.Steer)
	startJob    jobKind = "start"
	stopJob     jobKind = "stop"
	sessionsJob jobKind = "sessions"
	listJob     jobKind = "ls"
	sendJob     jobKind = "send"
	toolJob     jobKind = "tool"
)

// job is the slow part of a message. It may run again after a crash.
type job struct {
	Do      jobKind   `json:"do"`
	Queued  time.Time `json:"queued"`
	Session string    `json:"session,omitempty"`
	// Text is the prompt, the path, or a tool command's line.
	Text   string `json:"text,omitempty"`
	Folder string `json:"folder,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Plan   *plan  `json:"plan,omitempty"`
	// SentTo is the session's process at the time that the prompt left.
	SentTo proc.ID `json:"sentTo,omitzero"`
}

// runner works on the first job of each lane, each in a goroutine, so that none holds up another lane.
type runner struct {
	*Env
	working sync.WaitGroup
}

// effort is a job being worked on.
type effort struct {
	seq    int64
	cancel context.CancelFunc
	ended  chan struct{}
}

func (r *runner) run(ctx context.Context) {
	defer r.working.Wait()
	lanes := map[string]effort{}
	for ctx.Err() == nil {
		moved, wait := r.moved.Next(), time.Duration(0)
		heads, err := unfinished(r.DB, `seq IN (SELECT min(seq) FROM chat_inbox WHERE state <> 'done' AND state IN ('queued', 'sending') GROUP BY place)`)
		if err != nil {
			r.Log.Error("read the chat's jobs", "err", err)
			wait = retryAfter
		} else {
			r.assign(ctx, lanes, heads)
		}
		wakeup.Sleep(ctx, wait, moved)
	}
}

// assign calls off the efforts whose job no longer leads its lane, and begins those that are missing.
func (r *runner) assign(ctx context.Context, lanes map[string]effort, heads []message) {
	leads := map[string]int64{}
	for _, m := range heads {
		leads[m.place] = m.seq
	}
	for lane, e := range lanes {
		select {
		case <-e.ended:
			delete(lanes, lane)
		default:
			if leads[lane] != e.seq {
				e.cancel()
			}
		}
	}
	for _, m := range heads {
		if _, busy := lanes[m.place]; busy {
			continue
		}
		working, cancel := context.WithCancel(ctx)
		e := effort{m.seq, cancel, make(chan struct{})}
		lanes[m.place] = e
		r.working.Go(func() {
			defer r.moved.Raise()
			defer close(e.ended)
			defer cancel()
			if err := r.work(working, m); err != nil && working.Err() == nil {
				r.Log.Error("carry out a message", "job", m.Job.Do, "err", err)
				wakeup.Sleep(working, retryAfter, nil)
			}
		})
	}
}

func (r *runner) work(ctx context.Context, m message) error {
	// The list of heads may have been read just before an earlier effort finished this job.
	if still, err := isJob(r.DB, m); !still {
		return err
	}
	t := task{r.Env, r.words(), m}
	switch m.Job.Do {
	case startJob:
		return startSession(ctx, t)
	case stopJob:
		return stopTurn(ctx, t)
	case sessionsJob:
		return listSessions(ctx, t)
	case listJob:
		return listFolder(ctx, t)
	case sendJob:
		return sendFile(ctx, t)
	case toolJob:
		return runTool(ctx, t)
	}
	return courier{r.Env}.deliver(ctx, t)
}

// task is one run of a job.
type task struct {
	*Env
	notice.Words
	m message
}

// finish commits the job's result and marks it done, unless it was called off. result may move it on.
func (t task) finish(ctx context.Context, result func(*store.Tx) error) error {
	if ctx.Err() != nil {
		return ctx.Err() // What failed because of a shutdown is tried again.
	}
	return t.DB.Write(func(tx *store.Tx) error {
		if still, err := isJob(tx, t.m); !still {
			return err
		} else if err := move(tx, t.m, done, ""); err != nil {
			return err
		}
		return result(tx)
	})
}

// finishWith is finish with a few words to the chat, or none.
func (t task) finishWith(ctx context.Context, words string) error {
	return t.finish(ctx, func(tx *store.Tx) error {
		if words == "" {
			return nil
		}
		return t.tell(tx, t.m.from, t.m.Job.Session, words)
	})
}

// await waits, for at most limit, until a condition on sessions or their drivers holds.
func (t task) await(ctx context.Context, limit time.Duration, holds func() bool) {
	for timeout := time.After(limit); ; {
		moved, attached := t.moved.Next(), t.Control.Attached.Next()
		if holds() {
			return
		}
		select {
		case <-moved:
		case <-attached:
		case <-timeout:
			return
		case <-ctx.Done():
			return
		}
	}
}

// awaitSession is await for the job's session, and returns it as it then is.
func (t task) awaitSession(ctx context.Context, limit time.Duration, holds func(session.Session) bool) (s session.Session, err error) {
	t.await(ctx, limit, func() bool {
		s, _, err = session.Get(t.DB, t.m.Job.Session)
		return err != nil || holds(s)
	})
	return s, errors.Join(err, ctx.Err())
}

func runTool(ctx context.Context, t task) error {
	s, _, err := session.Get(t.DB, t.m.Job.Session)
	if err != nil {
		return err
	}
	running, cancel := context.WithTimeout(ctx, commandWait)
	defer cancel()
	call := tool.Call{Audience: tool.Audience{Host: s.Host, Can: t.host(s.Host).Can}, Session: s, Line: t.m.Job.Text, Private: true}
	output, err := t.Tools.RunCommand(running, t.m.Job.Tool, call)
	if err != nil {
		output = t.F("/%s failed: %s", "/%s 执行失败：%s", t.m.Job.Tool, explain(t.Words, err))
	}
	return t.finishWith(ctx, output)
}

// explain words a failure. What a host or the system says by itself stays in its own words.
func explain(w notice.Words, err error) string {
	for _, known := range []struct {
		err    error
		en, zh string
	}{
		{session.ErrUnreachable, "the agent is not connected to Earshot; `earshot doctor` on the computer says why", "智能体没有连接到 Earshot，可在电脑上运行 earshot doctor 查看原因"},
		{session.ErrUnknown, "Earshot does not know that session", "Earshot 没有这个会话的记录"},
		{context.DeadlineExceeded, "it did not answer in time", "等待响应超时"},
		{tool.ErrNotOffered, "this session does not have it", "这个会话不支持此命令"},
		{workspace.ErrNoFolder, "the session has no workspace", "这个会话没有工作目录"},
		{workspace.ErrOutside, "it is outside the workspace", "它不在工作目录内"},
		{workspace.ErrPrivate, "it belongs to Earshot's home", "它属于 Earshot 的主目录"},
		{workspace.ErrNotFile, "it is a folder or a device, not a file", "它是目录或设备，不是普通文件"},
		{workspace.ErrNotDir, "it is not a folder", "它不是目录"},
		{fs.ErrNotExist, "there is no such file or folder", "文件或目录不存在"},
		{fs.ErrPermission, "permission was refused", "没有访问权限"},
		{syscall.ENOTDIR, "part of the path is not a folder", "路径中有一段不是目录"},
		{syscall.ENAMETOOLONG, "the path is too long", "路径太长"},
		{syscall.ENOSPC, "the disk is full", "磁盘已满"},
		{syscall.EROFS, "the folder is read-only", "目录是只读的"},
	} {
		if errors.Is(err, known.err) {
			return w.T(known.en, known.zh)
		}
	}
	return strings.TrimRight(text.Cut(text.Visible(w.Explain(err)), 4096), ".。")
}
