package codex

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"earshot/internal/session"
)

const (
	rowStarted = `{"timestamp":"2026-05-01T10:00:00Z","type":"event_msg","payload":{"type":"task_started","turn_id":"t"}}` + "\n"
	rowDone    = `{"timestamp":"2026-05-01T10:05:00Z","type":"event_msg","payload":{"type":"task_complete","turn_id":"t","last_agent_message":"Fixed."}}` + "\n"
	rowFailed  = `{"timestamp":"2026-05-01T10:05:00Z","type":"event_msg","payload":{"type":"task_complete","turn_id":"t","error":{"message":"no"}}}` + "\n"
)

func TestOnlyTheAwaitedTurnsRecordedEndCounts(t *testing.T) {
	c := connection{Home: t.TempDir()}
	path := filepath.Join(c.Home, "sessions/2026/05/01/rollout-2026-05-01T10-00-00-id.jsonl")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		rows        string
		startMinute int
		want        string
	}{
		{"torn\n" + rowStarted + rowDone, 0, "done Fixed."},
		{rowStarted + rowFailed, 0, "failed no"},
		{rowStarted + rowDone + rowStarted, 0, " "},
		{rowStarted + rowDone, 6, " "},
	} {
		if err := os.WriteFile(path, []byte(test.rows), 0o600); err != nil {
			t.Fatal(err)
		}
		s := session.Session{ID: "id"}
		s.Turn.Started = time.Date(2026, 5, 1, 10, test.startMinute, 0, 0, time.UTC)
		if e, found := c.recordedEnd(s); string(e.Outcome)+" "+e.Text != test.want || found != (e.Outcome != "") {
			t.Errorf("%s gave %+v, want %q", test.rows, e, test.want)
		}
	}
}

func FuzzALastTurnIsNeverRunning(f *testing.F) {
	f.Add(rowStarted + rowFailed + rowDone)
	f.Fuzz(func(t *testing.T, rows string) {
		if ended, _ := lastTurn([]byte(rows + "\n" + rowStarted)); ended.ID != "" {
			t.Errorf("got %+v", ended)
		}
	})
}
