package codex

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"earshot/internal/host"
	"earshot/internal/session"
)

// rolloutTail is how much of a thread's file is read: room for the longest reply.
const rolloutTail = 2 * session.MaxText

// recordedEnd finds, with no app server to ask, the result of a session's turn in Codex's file of the thread.
func (c connection) recordedEnd(s session.Session) (session.Event, bool) {
	paths, _ := fs.Glob(os.DirFS(c.Home), "sessions/*/*/*/rollout-*-"+s.ID+".jsonl")
	if len(paths) == 0 {
		return session.Event{}, false
	}
	ended, at := lastTurn(host.ReadTail(filepath.Join(c.Home, paths[len(paths)-1]), rolloutTail))
	if ended.ID == "" || at.Before(s.Turn.Started) {
		return session.Event{}, false
	}
	e := ended.end("")
	e.Host, e.Session, e.ID, e.At = name, s.ID, name+"/"+ended.ID, at
	return e, true
}

// lastTurn returns the last turn in a thread's rows if it ran to its end, and when that was.
func lastTurn(rows []byte) (ended turn, at time.Time) {
	for line := range bytes.Lines(rows) {
		var row struct {
			Timestamp time.Time
			Payload   struct {
				Type  string
				Turn  string `json:"turn_id"`
				Reply string `json:"last_agent_message"`
				Error struct{ Message string }
			}
		}
		if !bytes.Contains(line, []byte(`"task_`)) || json.Unmarshal(line, &row) != nil {
			continue
		}
		switch p := row.Payload; p.Type {
		case "task_started":
			ended = turn{}
		case "task_complete":
			ended, at = turn{ID: p.Turn, Status: "completed", Items: []item{{Type: "agentMessage", Text: p.Reply}}}, row.Timestamp
			if ended.Error.Message = p.Error.Message; p.Error.Message != "" {
				ended.Status = "failed"
			}
		}
	}
	return ended, at
}
